/** Which NIC each entry of the spec stands for. Position never counts. */
import ipaddr from 'ipaddr.js';
import type { NetworkInterface } from '../../../api/instance-spec.ts';
import { entryField, interfaceFields, removedKeys } from '../../../plan/fields.ts';
import { found } from '../../shared/names.ts';
import { rivalAmong, type Holdings } from '../holdings.ts';
import { PART_KEY, partOf } from '../markers.ts';
import type { Nic, ServerNic } from '../resources.ts';
import { nicOn } from '../server.ts';
import type { Survey } from '../survey.ts';

export interface Entry {
  field: string;
  spec: NetworkInterface;
  /** The id of its port or its network, if that was found. */
  target: string | undefined;
  /** Its NIC on the VM, or else a free one that we made and that would serve. */
  nic?: Nic;
}

export interface Matching {
  wanted: Entry[];
  /** Entries that were removed from the spec, and whose NIC is still on the VM. */
  former: (Entry & { nic: Nic })[];
  /** The rest of those on the VM. */
  others: Nic[];
  /** Those that we made, and that nothing uses or wants. */
  unused: Nic[];
}

const asNic = ({ nicId: id, networkId, ipv4, ipv6, nicSecurity, securityGroups }: ServerNic): Nic => ({
  ...{ id, networkId, ipv4, ipv6 },
  ...{ nicSecurity, securityGroups },
});

/** A NIC that the spec names is the user's, even if we once made it. */
export function ownNics(holdings: Holdings): Nic[] {
  const ports = (holdings.intent.spec.networkInterfaces ?? []).flatMap(({ port }) => port ?? []);
  return holdings.nics.filter(
    ({ id, name = '', device }) =>
      !ports.includes(id) && !ports.includes(name) && rivalAmong(holdings, device) === undefined,
  );
}

export const isOwnNic = (holdings: Holdings, { id }: Nic) => ownNics(holdings).some((own) => own.id === id);

function isSameAddress(wanted: string | undefined, present = ''): boolean {
  const canonical = (text: string) => (ipaddr.isValid(text) ? ipaddr.parse(text).toString() : text);
  return wanted === undefined || canonical(wanted) === canonical(present);
}

function fits({ spec, target }: Entry, nic: Nic): boolean {
  if (spec.port !== undefined) return nic.id === target;
  return nic.networkId === target && isSameAddress(spec.ipv4, nic.ipv4) && isSameAddress(spec.ipv6, nic.ipv6);
}

/** Among NICs that all fit: the one that was made for the entry, then any of ours, then by its public address. */
function affinity(survey: Survey, { field, spec }: Entry, { id }: Nic): number {
  const own = survey.nics.find((nic) => nic.id === id);
  const agrees = Boolean(nicOn(survey.vm, id)?.publicIp) === Boolean(spec.publicIP);
  return (own?.labels?.[PART_KEY] === partOf(field) ? 4 : 0) + (own ? 2 : 0) + (agrees ? 1 : 0);
}

const precision = ({ spec }: Entry) => (spec.port ? 3 : 0) + (spec.ipv4 ? 1 : 0) + (spec.ipv6 ? 1 : 0);

export function matchNics(survey: Survey): Matching {
  const { intent, vm, networks, ports } = survey;
  const wanted = interfaceFields(intent.spec).map(([field, spec]): Entry => ({
    field,
    spec,
    target: (found(ports.get(field)) ?? found(networks.get(field)))?.id,
  }));
  const removed = removedKeys(intent, 'networkInterfaces').map((key): Entry => {
    const field = entryField('networkInterfaces', key);
    return {
      field,
      spec: JSON.parse(intent.applied[field] ?? '{}') as NetworkInterface,
      target: intent.pins[field],
    };
  });

  const attached = new Set(vm?.nics.map(asNic));
  const spare = new Set(ownNics(survey).filter(({ id }) => !nicOn(vm, id)));
  const claim = (entry: Entry, pool: Set<Nic>) => {
    [entry.nic] = [...pool]
      .filter((nic) => fits(entry, nic))
      .sort((a, b) => affinity(survey, entry, b) - affinity(survey, entry, a));
    if (entry.nic) pool.delete(entry.nic);
  };
  // The more an entry says, the earlier it chooses. Among equals, a new one comes last.
  const isNew = ({ field }: Entry) => Number(!(field in intent.applied));
  const inOrder = (entries: Entry[]) =>
    entries.toSorted((a, b) => precision(b) - precision(a) || isNew(a) - isNew(b));
  for (const entry of inOrder([...wanted, ...removed])) claim(entry, attached);

  // An entry that was only reworded keeps its NIC.
  const released = new Set(removed.flatMap(({ nic }) => nic ?? []));
  for (const pool of [released, spare]) {
    for (const entry of inOrder(wanted).filter(({ nic }) => !nic)) claim(entry, pool);
  }
  const former = removed.filter(
    (entry): entry is Entry & { nic: Nic } => entry.nic !== undefined && released.has(entry.nic),
  );
  return { wanted, former, others: [...attached], unused: [...spare] };
}
