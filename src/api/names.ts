export const GROUP = 'compute.drover.dev';
export const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;

export const ANNOTATIONS = {
  /** Plan ids, comma-separated. */
  approve: `${GROUP}/approve`,
  /** `"true"` stops all work on the object. */
  paused: `${GROUP}/paused`,
  /** Any new value reads the VM afresh and retries what failed. */
  reconcileAt: `${GROUP}/reconcile-at`,
  /** Any new value reboots the VM once. */
  rebootAt: `${GROUP}/reboot-at`,
  /** A time. Until then, a VM with a power schedule runs. */
  awakeUntil: `${GROUP}/awake-until`,
} as const;

/** On a CloudAccount: which `drover run --shard` serves it and its VMs. */
export const SHARD_LABEL = `${GROUP}/shard`;

/** On a ComputeInstanceSnapshot that Drover made, which never takes a copy itself. */
export const CAUSE_LABEL = `${GROUP}/cause`;

export const FINALIZERS = {
  /** On a ComputeInstance, until its VM is gone or released. */
  vm: `${GROUP}/vm`,
  /** On a ComputeInstanceSnapshot, until its copies are gone or released. */
  copies: `${GROUP}/copies`,
  /** On a CloudAccount and its Secret, while a ComputeInstance needs them. */
  inUse: `${GROUP}/in-use`,
} as const;
