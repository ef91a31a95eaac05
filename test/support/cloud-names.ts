import { gce } from '../clouds/gce/profile.ts';
import { huaweiIec } from '../clouds/huawei-iec/profile.ts';
import type { Json } from './json.ts';
import { stackit } from '../clouds/stackit/profile.ts';
import { yandex } from '../clouds/yandex/profile.ts';
import { seeded, type CloudNames, type Profile } from './profile.ts';

/**
 * With DROVER_TEST_CLOUD=real, the `*.real.test.ts` files run against the OpenStack that
 * OS_CLIENT_CONFIG_FILE and OS_CLOUD name, instead of the simulator.
 */
export const isRealCloud = process.env.DROVER_TEST_CLOUD === 'real';

/** The kind of cloud that scenarios run on. `npm test -- <provider>` sets it. */
export const provider = process.env.DROVER_TEST_PROVIDER ?? 'openstack';

const openstack: Profile = {
  names: { ...seeded, ...(!isRealCloud && { failKey: 'sandbox_fail', delayKey: 'sandbox_delay' }) },
  basic: ({ small, imageA, network }) => ({
    machineType: small,
    image: imageA,
    networkInterfaces: [{ network }],
  }),
  gaps: {},
};

export const PROFILES: Record<string, Profile> = { openstack, gce, yandex, stackit, 'huawei-iec': huaweiIec };

const profile = PROFILES[provider];

/** What the tests expect to find in the cloud. On a real one, the JSON in DROVER_TEST_NAMES overrides it. */
export const names: CloudNames = {
  ...profile.names,
  ...(isRealCloud && JSON.parse(process.env.DROVER_TEST_NAMES || '{}')),
};

export const BASIC: Json = profile.basic(names);

export const { gaps } = profile;

/** The state that a VM is in once it has this one of a spec. */
export const powerFor = (wanted: string) => (wanted === 'Shelved' && gaps.shelve ? 'Stopped' : wanted);
