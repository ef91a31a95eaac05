export interface Flavor {
  id: string;
  name: string;
  vcpus: number;
  ramMiB: number;
  diskGiB: number;
  ephemeralGiB: number;
  swapMiB: number;
  extraSpecs: Record<string, string>;
}

export interface Host {
  name: string;
  zone: string;
}

export const HOSTS: readonly Host[] = [
  { name: 'compute-a', zone: 'az-a' },
  { name: 'compute-b', zone: 'az-b' },
];

export type VmState =
  | 'building'
  | 'active'
  | 'stopped'
  | 'paused'
  | 'suspended'
  | 'rescued'
  | 'resized'
  | 'shelved'
  | 'shelved_offloaded'
  | 'error'
  | 'soft-delete'
  | 'deleted';

export const POWER = { none: 0, running: 1, paused: 3, shutdown: 4 } as const;

/** The part of a server that `status` and `OS-EXT-STS` show. */
export interface State {
  vmState: VmState;
  taskState: string | null;
  powerState: number;
}

export interface BlockDevice {
  id: string;
  source: 'volume' | 'image' | 'snapshot' | 'blank';
  destination: 'local' | 'volume';
  sourceId?: string;
  /** Unset until Nova has made the volume. */
  volumeId?: string;
  requestedType?: string;
  /** In GiB, but in MiB for swap. */
  size?: number;
  bootIndex?: number;
  guestFormat?: string;
  /** Null if it was attached while the server had no host, until the server has one. */
  device: string | null;
  tag?: string;
  deleteOnTermination: boolean;
}

export interface NetworkRequest {
  networkId?: string;
  portId?: string;
  address?: string;
  tag?: string;
}

export interface Address {
  network: string;
  address: string;
  type: 'fixed' | 'floating';
  mac: string;
}

export interface ActionEvent {
  name: string;
  startedAtMs: number;
  finishedAtMs?: number;
  result?: 'Success' | 'Error';
}

export interface InstanceAction {
  name: string;
  requestId: string;
  userId: string;
  startedAtMs: number;
  updatedAtMs: number;
  failed: boolean;
  events: ActionEvent[];
}

export interface Resize {
  status: 'finished' | 'confirming';
  old: { flavor: Flavor; host: Host | undefined; stopped: boolean };
}

/** What only the guest would know, which no member can read back. */
export interface Guest {
  /** In base64, as it was sent. */
  userData: string | null;
  adminPassword: string;
  personality: { path: string; contents: string }[];
  /** Every start of the operating system. Resuming is not one. */
  boots: number;
  /** How often a rebuild has wiped the boot disk. */
  diskErasures: number;
}

export interface Server extends State {
  id: string;
  /** Grows with each server made, which spreads them over the hosts. */
  sequence: number;
  projectId: string;
  userId: string;
  name: string;
  description: string | null;
  hostname: string;
  flavor: Flavor;
  /** Empty when booted from a volume. */
  imageId: string;
  /** Those of the image that it was built from, which an image of it inherits. */
  imageProperties?: Record<string, unknown>;
  /** The least that a later flavor must offer, fixed at create and rebuild. */
  minimum: { diskGiB: number; ramMiB: number };
  keyName: string | null;
  metadata: Map<string, string>;
  tags: string[];
  configDrive: boolean;
  diskConfig: string;
  accessIPv4: string;
  accessIPv6: string;
  trustedCertificates: string[] | null;
  host?: Host;
  /** The zone that the user asked for, which binds every later move. */
  pinnedZone?: string;
  /** Each zone is a cell. This is where the server last was. */
  cell?: string;
  schedulerHints: Record<string, unknown>;
  group?: ServerGroup;
  lock?: { by: 'owner' | 'admin'; reason: string | null };
  fault?: { code: number; message: string; createdAtMs: number };
  resize?: Resize;
  /** A rebuild or resize took the guest off its hypervisor and has not put it back. */
  guestMissing?: boolean;
  shelvedImageId?: string;
  blockDevices: BlockDevice[];
  /** By port id, in the order they were plugged in. */
  interfaces: Map<string, { madeByNova: boolean; tag?: string }>;
  /** Nova's cache of what Neutron knows. */
  addresses: Address[];
  actions: InstanceAction[];
  guest: Guest;
  createBody: unknown;
  createdAtMs: number;
  updatedAtMs: number;
  launchedAtMs?: number;
  terminatedAtMs?: number;
  /** A delete is under way, which the task state does not always show. */
  deleting?: boolean;
  /** Deleted, and now visible only to `changes-since`. */
  gone: boolean;
  abandonTask?: () => void;
}

export interface ServerGroup {
  id: string;
  projectId: string;
  userId: string;
  name: string;
  policy: string;
  maxPerHost?: number;
  members: Set<Server>;
}

export interface KeyPair {
  /** The user's id and the name, which together are unique. */
  id: string;
  userId: string;
  name: string;
  type: string;
  publicKey: string;
  createdAtMs: number;
}

export function rootVolume(server: Pick<Server, 'blockDevices'>): BlockDevice | undefined {
  return server.blockDevices.find((device) => device.bootIndex === 0 && device.destination === 'volume');
}
