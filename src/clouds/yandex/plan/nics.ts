/** Which of the VM's interfaces each entry of the spec stands for. Position never counts. */
import type { NetworkInterface } from '../../../api/instance-spec.ts';
import { interfaceFields, isEdited, removedInterfaces } from '../../../plan/fields.ts';
import { hasAddresses, type Placement } from '../nic.ts';
import type { Nic } from '../resources.ts';
import type { Dependents } from '../storage.ts';

export interface Entry {
  field: string;
  spec: NetworkInterface;
  nic?: Nic;
  /** The removed entry whose interface this one takes over. An entry is known by its subnet and addresses. */
  former?: Entry;
}

export interface Matching {
  wanted: Entry[];
  /** Entries that were removed from the spec, and whose interface is still there. */
  former: (Entry & { nic: Nic })[];
  others: Nic[];
}

export const addressesOf = ({ subnet = '', ipv4, ipv6 }: NetworkInterface): Placement => ({
  subnetId: subnet,
  ipv4,
  ipv6,
});

const fixedAddresses = ({ spec }: Entry) => Number(spec.ipv4 !== undefined) + Number(spec.ipv6 !== undefined);

export function matchNics({ intent, vm }: Dependents): Matching {
  const wanted = interfaceFields(intent.spec).map(([field, spec]): Entry => ({ field, spec }));
  const removed = removedInterfaces(intent).map(([field, spec]): Entry => ({ field, spec }));

  const free = new Set(vm?.nics);
  const claim = (entry: Entry, fits: (nic: Nic) => boolean) => {
    entry.nic = [...free].find(fits);
    if (entry.nic) free.delete(entry.nic);
  };
  const unmatched = () => wanted.filter(({ nic }) => !nic);
  // The most specific entries are matched first. A new one comes last, or it would take the interface of a removed one.
  const isNew = ({ field }: Entry) => Number(!(field in intent.applied));
  for (const entry of [...wanted, ...removed].sort(
    (a, b) => fixedAddresses(b) - fixedAddresses(a) || isNew(a) - isNew(b),
  )) {
    claim(entry, (nic) => hasAddresses(nic, addressesOf(entry.spec)));
  }
  // Someone else has changed its address.
  for (const entry of unmatched().filter(({ field }) => !isEdited(intent, field))) {
    claim(entry, ({ subnetId }) => subnetId === entry.spec.subnet);
  }

  const former = new Set(removed.filter((entry): entry is Entry & { nic: Nic } => entry.nic !== undefined));
  for (const staysInSubnet of [true, false]) {
    for (const entry of unmatched()) {
      const old = [...former].find(({ nic }) => !staysInSubnet || nic.subnetId === entry.spec.subnet);
      if (old && former.delete(old)) Object.assign(entry, { nic: old.nic, former: old });
    }
  }
  return { wanted, former: [...former], others: [...free] };
}
