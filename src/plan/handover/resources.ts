/** The disks, ports and addresses that an object holds, and those that its latest edit asks for. */
import type { InstanceSpec, NetworkInterface } from '../../api/instance-spec.ts';
import type { InstanceStatus } from '../../api/instance-status.ts';
import { entryField, interfaceFields, isCompared } from '../fields.ts';

/** An object of the account, as far as its spec and its status tell. */
export interface Peer {
  namespace: string;
  name: string;
  spec: InstanceSpec;
  status: InstanceStatus;
  createOnly: string[];
  /** It has reported that its present spec waits for nothing but a handover. */
  isWaiting: boolean;
}

export type ResourceKind = 'disk' | 'port' | 'address' | 'public address';

/** Something that a spec names. */
export interface Wanted {
  kind: ResourceKind;
  id: string;
  field: string;
  /** For a fixed address: its network and subnet, as the spec spells them. */
  networks?: string[];
}

/** Something that a status shows on the VM. */
export interface Held {
  kind: ResourceKind;
  /** Each spelling that is known. */
  ids: string[];
  networks?: string[];
  /** The edited field that takes it off the VM. Unset if the object keeps it. */
  droppedBy?: string;
  /** Drover made it and no spec ever named it, so taking it off deletes it. */
  isDeletedOnDrop?: boolean;
}

export const BOOT_DISK_FIELD = 'bootDisk.diskId';

type NicStatus = NonNullable<InstanceStatus['networkInterfaces']>[number];

const defined = (...texts: (string | undefined)[]) => texts.filter((text) => text !== undefined);

/** A disk may be named by a path, and an IPv6 address has many spellings. */
function normalized(kind: ResourceKind, id: string): string {
  if (kind === 'disk') return id.slice(id.lastIndexOf('/') + 1);
  const url = `http://[${id}]`;
  return kind === 'address' && URL.canParse(url) ? new URL(url).hostname : id;
}

export function isSame(wanted: Pick<Wanted, 'kind' | 'id'>, { kind, ids }: Held): boolean {
  return wanted.kind === kind && ids.some((id) => normalized(kind, id) === normalized(kind, wanted.id));
}

function namedBy(spec: InstanceSpec): Wanted[] {
  const one = (kind: ResourceKind, field: string, id: string | undefined, networks?: string[]) =>
    id === undefined ? [] : [{ kind, field, id, networks }];
  return [
    ...one('disk', BOOT_DISK_FIELD, spec.bootDisk?.diskId),
    ...(spec.dataDisks ?? []).flatMap(({ name, diskId }) =>
      one('disk', entryField('dataDisks', name), diskId),
    ),
    ...interfaceFields(spec).flatMap(([field, { port, network, subnet, ipv4, ipv6, publicIP }]) => [
      ...one('port', field, port),
      ...one('address', field, ipv4, defined(network, subnet)),
      ...one('address', field, ipv6, defined(network, subnet)),
      ...one('public address', `${field}.publicIP`, publicIP?.address),
    ]),
  ];
}

/** What the spec has come to name, and the VM does not have yet. */
export function wantedBy(peer: Peer): Wanted[] {
  const { applied = {} } = peer.status;
  const isNew = ({ kind, field, id }: Wanted) => {
    if (kind === 'disk') return applied[field] !== id;
    return kind === 'public address' ? parsed<PublicIp>(applied[field]).address !== id : !(field in applied);
  };
  const added = namedBy(peer.spec).filter((wanted) => isNew(wanted) && isCompared(peer, wanted.field));
  const held = added.length > 0 ? heldBy(peer) : [];
  return added.filter((wanted) => !held.some((each) => isSame(wanted, each)));
}

export function heldBy(peer: Peer): Held[] {
  const named = namedBy(peer.spec);
  const nics = peer.status.networkInterfaces ?? [];
  return [...heldDisks(peer), ...nics.flatMap((nic) => heldOn(peer, nic))].map((held) => {
    const isKept = named.some((wanted) => isSame(wanted, held)) || !isCompared(peer, held.droppedBy ?? '');
    return isKept ? { ...held, droppedBy: undefined } : held;
  });
}

type PublicIp = NonNullable<NetworkInterface['publicIP']>;

/** `status.applied` holds an object as JSON, unless it was too long for that or its change failed half-way. */
function parsed<T>(text: string | undefined): Partial<T> {
  return text?.startsWith('{') ? (JSON.parse(text) as T) : {};
}

function appliedEntries({ applied = {} }: InstanceStatus, collection: string): string[] {
  return Object.keys(applied).filter((field) => field.startsWith(`${collection}[`) && field.endsWith(']'));
}

function heldDisks({ spec, status }: Peer): Held[] {
  const { applied = {}, pins = {}, disks = [] } = status;
  const entries = appliedEntries(status, 'dataDisks');
  // An entry with no diskId keeps whichever disk it has.
  const keeping = (spec.dataDisks ?? []).flatMap(({ name, diskId }) =>
    diskId === undefined ? entryField('dataDisks', name) : [],
  );
  return disks.map(({ id, name, boot }) => {
    const held: Held = { kind: 'disk', ids: [id] };
    const isFor = (field: string) =>
      defined(applied[field], pins[field]?.id).some((text) => isSame({ kind: 'disk', id: text }, held));
    if (boot) {
      const isSwapped = isFor(BOOT_DISK_FIELD) && spec.bootDisk?.diskId !== undefined;
      return isSwapped ? { ...held, droppedBy: BOOT_DISK_FIELD } : held;
    }
    const field = entries.find(isFor) ?? entries.find((each) => each === entryField('dataDisks', name ?? ''));
    return field === undefined || keeping.includes(field) ? held : { ...held, droppedBy: field };
  });
}

/**
 * An adapter names a disk by the present spec. Of a disk that was made for an entry which has since been edited, only
 * the former status tells the entry, so that name is kept while the edit waits.
 */
export function withFormerNames(peer: Peer, former: InstanceStatus['disks'] = []): InstanceStatus['disks'] {
  const { disks, applied = {} } = peer.status;
  if (wantedBy(peer).length === 0) return disks;
  return disks?.map((disk) => {
    const name = disk.name ?? former.find(({ id }) => id === disk.id)?.name;
    return name !== undefined && applied[entryField('dataDisks', name)] === '' ? { ...disk, name } : disk;
  });
}

/** The entry that last asked for this interface. Not every cloud pins a port, so addresses and networks tell too. */
function appliedEntryOf(status: InstanceStatus, nic: NicStatus) {
  const entries = appliedEntries(status, 'networkInterfaces').map((field) => ({
    field,
    ...parsed<NetworkInterface>(status.applied?.[field]),
  }));
  const addresses: Held = { kind: 'address', ids: defined(nic.ipv4, nic.ipv6) };
  const publicIpOf = (field: string) => parsed<PublicIp>(status.applied?.[`${field}.publicIP`]).address;
  return (
    entries.find(({ field }) => nic.port !== undefined && status.pins?.[field]?.id === nic.port) ??
    entries.find(({ ipv4, ipv6 }) =>
      defined(ipv4, ipv6).some((id) => isSame({ kind: 'address', id }, addresses)),
    ) ??
    entries.find(({ field }) => nic.publicIP !== undefined && publicIpOf(field) === nic.publicIP) ??
    entries.find((entry) => entry.ipv4 === undefined && isOn(entry, defined(nic.network, nic.subnet)))
  );
}

function isOn({ network, subnet }: NetworkInterface, networks: string[]): boolean {
  return defined(network, subnet).some((text) => networks.includes(text));
}

function heldOn({ spec, status }: Peer, nic: NicStatus): Held[] {
  const { applied = {} } = status;
  const entry = appliedEntryOf(status, nic);
  const networks = defined(nic.network, nic.subnet, entry?.network, entry?.subnet);
  const asked = new Map(interfaceFields(spec));
  const removed = entry && !asked.has(entry.field) ? entry.field : undefined;
  // A new entry may be the old one reworded. What it leaves open stays as it is.
  const added = [...asked].flatMap(([field, each]) => (removed && !(field in applied) ? [each] : []));

  const address = (version: 'ipv4' | 'ipv6'): Held => {
    const stays = entry?.port !== undefined || added.some((each) => !each[version] && isOn(each, networks));
    return { kind: 'address', ids: defined(nic[version]), networks, droppedBy: stays ? undefined : removed };
  };
  const port: Held = {
    kind: 'port',
    ids: defined(nic.port, entry?.port),
    droppedBy: removed,
    isDeletedOnDrop: entry?.port === undefined,
  };
  const publicField = entry && `${entry.field}.publicIP`;
  const publicText = publicField && applied[publicField];
  const asksForAny = [entry && asked.get(entry.field), ...added].some(
    (each) => each?.publicIP && each.publicIP.address === undefined,
  );
  const publicAddress: Held = {
    kind: 'public address',
    ids: defined(nic.publicIP),
    droppedBy: publicText === undefined || asksForAny ? undefined : publicField,
    isDeletedOnDrop: parsed<PublicIp>(publicText).address === undefined,
  };
  return [address('ipv4'), address('ipv6'), port, publicAddress].filter(({ ids }) => ids.length > 0);
}

/** Whether the interface that this field last asked for has a public address which no spec of the object names. */
export function hasUnnamedPublicAddress({ status }: Peer, field: string): boolean {
  const named = parsed<PublicIp>(status.applied?.[`${field}.publicIP`]).address;
  return (status.networkInterfaces ?? []).some(
    (nic) =>
      appliedEntryOf(status, nic)?.field === field && nic.publicIP !== undefined && nic.publicIP !== named,
  );
}

/** The spec without the entries, and the public addresses, that have these fields. */
export function specWithout(spec: InstanceSpec, fields: string[]): InstanceSpec {
  const dataDisks = spec.dataDisks?.filter(({ name }) => !fields.includes(entryField('dataDisks', name)));
  const networkInterfaces = interfaceFields(spec)
    .filter(([field]) => !fields.includes(field))
    .map(([field, nic]) => (fields.includes(`${field}.publicIP`) ? { ...nic, publicIP: undefined } : nic));
  return { ...spec, dataDisks, networkInterfaces: spec.networkInterfaces && networkInterfaces };
}
