import type { Profile } from '../../support/profile.ts';

export const huaweiIec: Profile = {
  names: {
    small: 'c6.large.2',
    medium: 'c6.xlarge.2',
    large: 'c6.2xlarge.2',
    imageA: 'debian-12',
    imageB: 'debian-13',
    keyPair: 'ops',
    zoneA: 'east-hangzhou',
    zoneB: 'central-wuhan',
    // A subnet at each of those sites.
    network: 'hangzhou-front',
    otherNetwork: 'wuhan-front',
  },
  basic: ({ small, imageA, zoneA, network, keyPair }) => ({
    machineType: small,
    image: imageA,
    zone: zoneA,
    keyPair,
    networkInterfaces: [{ subnet: network }],
    huaweiIec: { coverage: { operator: 'chinatelecom' } },
  }),
  gaps: {
    shelve: 'The API has no such call.',
    shelvedSpec: 'A stopped VM keeps its host, so a stop is no stand-in.',
    suspend: 'The API has no such call.',
    resize: 'The API has no such call, so a new flavor takes a new VM.',
    confirmedResize: 'There is no resize at all.',
    runningRebuild: 'Drover stops the VM first, since change-os may want that.',
    labels: 'Tags and metadata cannot be written.',
    markedBuild: 'A create takes no marker but the name, and change-os none at all.',
    promptVm: 'A new server answers 404 for a while.',
    toldFailure: 'No call reads a job.',
    givenDisks: 'No call attaches a disk.',
    bootLog: 'The API has no such call.',
    givenPorts: 'No call attaches a port.',
    fixedAddresses: 'No call takes an address.',
    lastInterfaceRemoval: 'The first interface cannot be removed.',
    lock: 'The API has no call that locks.',
  },
};
