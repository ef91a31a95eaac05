import type { Profile } from '../../support/profile.ts';

export const stackit: Profile = {
  names: {
    small: 'g1.1',
    medium: 'g1.2',
    large: 'g1.3',
    imageA: 'Debian 12',
    imageB: 'Debian 13',
    network: 'private',
    otherNetwork: 'backend',
    zoneA: 'eu01-1',
    zoneB: 'eu01-2',
  },
  basic: ({ small, imageA, network }) => ({
    machineType: small,
    image: imageA,
    networkInterfaces: [{ network }],
  }),
  gaps: {
    suspend: 'The API has no such call.',
    rebuild: 'The API has no such call, so a new image takes a new VM.',
    runningRebuild: 'There is no rebuild at all.',
    confirmedResize: 'Nothing confirms a resize.',
    basicCopies: 'No call copies an ephemeral disk.',
    lock: 'The API has no locks.',
    lateTwins: 'Both calls name the same NIC, which serves one server only.',
  },
};
