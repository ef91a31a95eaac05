import { expect } from 'chai';
import { REPLACES_UNASKED, created } from '../../../support/instances.ts';
import { scenario } from '../../../support/scenario.ts';
import { disksIn } from '../disks.ts';

describe('OpenStack: a new boot volume', () => {
  scenario("has others' metadata of the old, which never reaches the status", async (world) => {
    const disks = disksIn(world.cloud);
    const bootOf = (status) => status.disks.find(({ boot }) => boot).id;
    const old = bootOf(await created(world, { ...REPLACES_UNASKED, ...disks.bootDisk }));
    await world.cloud.cinder.post(`/volumes/${old}/metadata`, {
      metadata: { backup: 'nightly-with-a-token' },
    });

    await world.edit('web', disks.replacing);
    const status = await world.ready('web');
    expect(bootOf(status)).not.to.equal(old);
    expect(await disks.markerOf(bootOf(status))).to.include({ backup: 'nightly-with-a-token' });
    expect(JSON.stringify(status)).not.to.include('nightly-with-a-token');
  });
});
