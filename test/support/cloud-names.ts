/**
 * With DROVER_TEST_CLOUD=real, the `*.real.test.ts` files run against the OpenStack that
 * OS_CLIENT_CONFIG_FILE and OS_CLOUD name, instead of the simulator.
 */
export const isRealCloud = process.env.DROVER_TEST_CLOUD === 'real';

/** The kind of cloud that scenarios run on. `npm run test:<provider>` sets it. */
export const provider = process.env.DROVER_TEST_PROVIDER ?? 'openstack';

const seeded = {
  /** Flavors, each larger than the last in vCPUs, memory and disk. */
  small: 'small',
  medium: 'medium',
  large: 'large',
  imageA: 'debian-12',
  imageB: 'debian-13',
  /** Routed to `publicNetwork`. */
  network: 'private',
  /** Not routed. */
  otherNetwork: 'backend',
  publicNetwork: 'public',
  groupA: 'web',
  groupB: 'ssh',
  keyPair: 'ops',
  zoneA: 'az-a',
  zoneB: 'az-b',
  /** Not the default type. */
  volumeType: 'fast',
  multiattachType: 'multiattach',
};

export type CloudNames = typeof seeded & {
  /** The server metadata key that lists the hypervisor steps to fail. A production cloud has none. */
  failKey?: string;
  /** The server metadata key that slows each hypervisor step by so many seconds. */
  delayKey?: string;
};

/** What the tests expect to find in the cloud. On a real one, the JSON in DROVER_TEST_NAMES overrides it. */
export const names: CloudNames = isRealCloud
  ? { ...seeded, ...JSON.parse(process.env.DROVER_TEST_NAMES || '{}') }
  : { ...seeded, failKey: 'sandbox_fail', delayKey: 'sandbox_delay' };
