/** Which NIC each entry of the spec stands for. Position never counts. */
import type { NetworkInterface } from '../../../api/instance-spec.ts';
import { interfaceFields, removedInterfaces } from '../../../plan/fields.ts';
import { found } from '../../../plan/lookup.ts';
import { hasAddress } from '../../shared/network.ts';
import { otherServerOf, type Dependents } from '../dependents.ts';
import { PART_KEY, partOf } from '../markers.ts';
import type { Observed } from '../observe.ts';
import type { Nic, ServerNic } from '../resources.ts';
import { nicOn } from '../server.ts';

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
export function ownNics(dependents: Dependents): Nic[] {
  const ports = (dependents.intent.spec.networkInterfaces ?? []).flatMap(({ port }) => port ?? []);
  return dependents.nics.filter(
    ({ id, name = '', device }) =>
      !ports.includes(id) && !ports.includes(name) && otherServerOf(dependents, device) === undefined,
  );
}

export const isOwnNic = (dependents: Dependents, { id }: Nic) =>
  ownNics(dependents).some((own) => own.id === id);

function fits({ spec, target }: Entry, nic: Nic): boolean {
  if (spec.port !== undefined) return nic.id === target;
  return nic.networkId === target && hasAddress(spec.ipv4, nic.ipv4) && hasAddress(spec.ipv6, nic.ipv6);
}

/** Among NICs that all fit, the higher the better. `familiar` are those that the spec's entries had before. */
function affinity(
  observed: Observed,
  { field, spec }: Entry,
  { id }: Nic,
  familiar: (Nic | undefined)[],
): number {
  const own = observed.nics.find((nic) => nic.id === id);
  const attached = nicOn(observed.vm, id);
  const merits = [
    own && attached,
    own?.labels?.[PART_KEY] === partOf(field),
    attached,
    familiar.some((nic) => nic?.id === id),
    Boolean(attached?.publicIp) === Boolean(spec.publicIP),
  ];
  return merits.reduce<number>((score, merit) => 2 * score + (merit ? 1 : 0), 0);
}

const precision = ({ spec }: Entry) => (spec.port ? 3 : 0) + (spec.ipv4 ? 1 : 0) + (spec.ipv6 ? 1 : 0);

/** The most specific entries are matched first. Among equals, a new one comes last. */
function assigned(
  observed: Observed,
  entries: Entry[],
  nics: Nic[],
  familiar: (Nic | undefined)[] = [],
): Entry[] {
  const isNew = ({ field }: Entry) => Number(!(field in observed.intent.applied));
  const chosen = new Map<Entry, Nic | undefined>();
  for (const entry of entries.toSorted((a, b) => precision(b) - precision(a) || isNew(a) - isNew(b))) {
    const free = nics.filter((nic) => fits(entry, nic) && ![...chosen.values()].includes(nic));
    const merit = (nic: Nic) => affinity(observed, entry, nic, familiar);
    chosen.set(entry, free.sort((a, b) => merit(b) - merit(a))[0]);
  }
  return entries.map((entry) => ({ ...entry, nic: chosen.get(entry) }));
}

export function matchNics(observed: Observed): Matching {
  const { intent, vm, networks, ports } = observed;
  const listed = interfaceFields(intent.spec).map(([field, spec]): Entry => ({
    field,
    spec,
    target: (found(ports.get(field)) ?? found(networks.get(field)))?.id,
  }));
  const removed = removedInterfaces(intent).map(([field, spec]): Entry => ({
    field,
    spec,
    target: intent.pins[field],
  }));
  const attached = vm?.nics.map(asNic) ?? [];
  const spare = ownNics(observed).filter(({ id }) => !nicOn(vm, id));
  const all = [...attached, ...spare];

  // The earlier spec is matched by itself, or an entry that was only reworded would lay claim to someone else's NIC.
  const before = assigned(
    observed,
    [...listed.filter(({ field }) => field in intent.applied), ...removed],
    all,
  );
  const wanted = assigned(
    observed,
    listed,
    all,
    before.map(({ nic }) => nic),
  );
  const isFree = (nic: Nic) => !wanted.some((entry) => entry.nic === nic);
  const former = before.flatMap(({ nic, ...entry }) =>
    nic && attached.includes(nic) && isFree(nic) && !(entry.field in intent.asked) ? [{ ...entry, nic }] : [],
  );
  const others = attached.filter((nic) => isFree(nic) && !former.some((entry) => entry.nic === nic));
  return { wanted, former, others, unused: spare.filter(isFree) };
}
