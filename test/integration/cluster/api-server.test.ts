import { expect } from 'chai';
import { crdOf } from '../../../src/api/crd.ts';
import { KINDS } from '../../../src/api/kinds.ts';
import { installCrds } from '../../../src/sandbox/control-plane/crds.ts';
import { inWiredWorld } from '../../support/wired-world.ts';
import { names } from '../../support/cloud-names.ts';
import { startCluster } from '../../support/cluster.ts';
import { BASIC } from '../../support/world.ts';

describe('an API server that is killed and started again', () => {
  it('between a call to the cloud and its record costs no second call', async () => {
    const cluster = await startCluster({ controllerManager: false });
    await installCrds(cluster.client, KINDS.map(crdOf));
    await inWiredWorld({ cluster }, async (world, { wire, tally }) => {
      await world.apply('web', BASIC);
      await world.ready('web');
      let restarting: Promise<void> | undefined;
      wire.onCloudCall = (method) => {
        if (method === 'POST') restarting ??= cluster.controlPlane.restartApiServer();
      };
      await world.edit('web', { machineType: names.medium });
      await world.ready('web');
      await restarting;
      await world.edit('web', { powerState: 'Stopped' });
      expect(await world.ready('web')).to.include({ machineType: names.medium, powerState: 'Stopped' });
      expect([world.cloud.requests.count(world.cloud.calls.resize), (await tally()).boots]).to.deep.equal([
        1, 2,
      ]);
    }).finally(() => cluster.stop());
  });
});
