/** The API's messages, as far as Drover reads them. A reply may leave out any value that is zero, false or empty. */

/** Replies spell these as strings, and some of the documentation as numbers. */
export type Int64 = string | number;

export const MAX_LABELS = 64;

export const GIB = 2 ** 30;

export const inGiB = (bytes: Int64 | undefined) => Number(bytes ?? 0) / GIB;
export const inBytes = (gib: number) => String(Math.round(gib * GIB));

/** Nothing else can be an id, so nothing else is put into a path. */
export const isId = (text: string) => /^[a-z0-9]{1,50}$/.test(text);
export const isName = (text: string) => /^[a-z]([-_a-z0-9]{0,61}[a-z0-9])?$/.test(text);

export interface Resource {
  id: string;
  folderId: string;
  createdAt?: string;
  name?: string;
  description?: string;
  labels?: Record<string, string>;
}

export interface Image extends Resource {
  status?: string;
  minDiskSize?: Int64;
}

export interface Snapshot extends Resource {
  status?: string;
  diskSize?: Int64;
}

export interface Disk extends Resource {
  zoneId: string;
  typeId?: string;
  size?: Int64;
  status?: string;
  sourceImageId?: string;
  sourceSnapshotId?: string;
  instanceIds?: string[];
}

export interface Attachment {
  diskId: string;
  deviceName?: string;
  mode?: string;
  autoDelete?: boolean;
}

export interface Nat {
  /** A stopped VM has none, unless it is reserved. */
  address?: string;
  ipVersion?: string;
  dnsRecords?: object[];
}

export interface PrimaryAddress {
  address?: string;
  oneToOneNat?: Nat;
  dnsRecords?: object[];
}

export interface Nic {
  index: string;
  macAddress?: string;
  subnetId: string;
  primaryV4Address?: PrimaryAddress;
  primaryV6Address?: PrimaryAddress;
  securityGroupIds?: string[];
}

export interface Instance extends Resource {
  zoneId: string;
  platformId?: string;
  resources?: { cores?: Int64; memory?: Int64; coreFraction?: Int64; gpus?: Int64 };
  status?: string;
  /** Only in the FULL view of a single instance. */
  metadata?: Record<string, string>;
  bootDisk?: Attachment;
  secondaryDisks?: Attachment[];
  networkInterfaces?: Nic[];
  fqdn?: string;
  localDisks?: object[];
  filesystems?: object[];
  gpuSettings?: { gpuClusterId?: string };
  application?: object;
}

export interface Operation {
  id?: string;
  done?: boolean;
  metadata?: { instanceId?: string; diskId?: string };
  error?: { code?: number; message?: string };
}
