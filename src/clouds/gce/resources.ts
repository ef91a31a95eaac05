/** The parts of Compute Engine's resources that Drover reads. An int64 comes as a string, and empty values are left out. */

export interface Duration {
  seconds?: string;
}

export interface Scheduling {
  automaticRestart?: boolean;
  onHostMaintenance?: string;
  maintenanceInterval?: string;
  preemptible?: boolean;
  provisioningModel?: string;
  instanceTerminationAction?: string;
  maxRunDuration?: Duration;
  terminationTime?: string;
}

export interface AccessConfig {
  name?: string;
  type?: string;
  natIP?: string;
  networkTier?: string;
  setPublicPtr?: boolean;
  publicPtrDomainName?: string;
  externalIpv6?: string;
  externalIpv6PrefixLength?: number;
  securityPolicy?: string;
}

export interface AliasRange {
  ipCidrRange: string;
  subnetworkRangeName?: string;
}

export interface NicSettings {
  network?: string;
  subnetwork?: string;
  networkAttachment?: string;
  networkIP?: string;
  ipv6Address?: string;
  nicType?: string;
  stackType?: string;
  queueCount?: number;
  aliasIpRanges?: AliasRange[];
  accessConfigs?: AccessConfig[];
  ipv6AccessConfigs?: AccessConfig[];
}

export interface Nic extends NicSettings {
  name: string;
  fingerprint?: string;
}

export interface Attachment {
  deviceName: string;
  /** Unset for a local SSD. */
  source?: string;
  type?: 'PERSISTENT' | 'SCRATCH';
  boot?: boolean;
  autoDelete?: boolean;
  mode?: 'READ_ONLY' | 'READ_WRITE';
  interface?: string;
  diskSizeGb?: string;
}

export interface Instance {
  id: string;
  name: string;
  selfLink: string;
  zone: string;
  status: string;
  machineType: string;
  hostname?: string;
  fingerprint?: string;
  labels?: Record<string, string>;
  labelFingerprint?: string;
  tags?: { items?: string[]; fingerprint?: string };
  metadata?: { items?: { key: string; value?: string }[]; fingerprint?: string };
  disks?: Attachment[];
  networkInterfaces?: Nic[];
  deletionProtection?: boolean;
  scheduling?: Scheduling;
  minCpuPlatform?: string;
  serviceAccounts?: { email: string; scopes?: string[] }[];
  guestAccelerators?: { acceleratorType: string; acceleratorCount?: number }[];
  shieldedInstanceConfig?: object;
  displayDevice?: object;
  confidentialInstanceConfig?: object;
  resourcePolicies?: string[];
  creationTimestamp?: string;
  lastStartTimestamp?: string;
  lastStopTimestamp?: string;
}

export interface Disk {
  id: string;
  creationTimestamp?: string;
  name: string;
  selfLink: string;
  status: string;
  sizeGb: string;
  type: string;
  sourceImage?: string;
  sourceSnapshot?: string;
  labels?: Record<string, string>;
  labelFingerprint?: string;
  users?: string[];
  lastAttachTimestamp?: string;
}

/** An image or a snapshot. */
export interface DiskSource {
  selfLink: string;
  status?: string;
  diskSizeGb?: string;
}

export interface Operation {
  name?: string;
  status: 'PENDING' | 'RUNNING' | 'DONE';
  clientOperationId?: string;
  targetId?: string;
  error?: { errors?: { code?: string; message?: string }[] };
}

export interface Page<Item> {
  items?: Item[];
  nextPageToken?: string;
}
