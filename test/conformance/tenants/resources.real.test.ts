import { expect } from 'chai';
import { expectCalls } from '../../support/instances.ts';
import { gaps } from '../../support/cloud-names.ts';
import { BASIC } from '../../support/world.ts';
import { tenantScenarios } from './support.ts';

const [NIC] = BASIC.networkInterfaces;
const RICH = {
  ...BASIC,
  dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }],
  networkInterfaces: [{ ...NIC, publicIP: {} }],
};

describe('what a tenant may name', () => {
  const tenantScenario = tenantScenarios();

  tenantScenario("its own disk, but nothing of a neighbour's", async (world, { accountRef }) => {
    await world.apply('neighbour', RICH);
    await world.apply('web', { ...RICH, accountRef });
    const [theirs, own] = [await world.ready('neighbour'), await world.ready('web')];
    const dataDiskOf = ({ disks }) => disks.find(({ name }) => name === 'data').id;
    const { port, publicIP: address } = theirs.networkInterfaces[0];
    world.cloud.requests.clear();

    const attempts = {
      adopt: { adopt: { id: theirs.id, takeOver: true } },
      'dataDisks[data]': {
        dataDisks: [{ name: 'data', diskId: dataDiskOf(theirs), deleteWithInstance: true }],
      },
      'bootDisk.diskId': { image: undefined, bootDisk: { diskId: dataDiskOf(theirs) } },
      'bootDisk.snapshotId': { image: undefined, bootDisk: { snapshotId: 'any' } },
      'gce.serviceAccount': { gce: { serviceAccount: { scopes: ['cloud-platform'] } } },
      '.publicIP': { networkInterfaces: [{ ...NIC, publicIP: { address } }] },
      'port=': { networkInterfaces: [{ port: port ?? 'any' }] },
    };
    for (const [field, attempt] of Object.entries(attempts)) {
      for (const name of ['web', 'fresh']) {
        await world.apply(name, { ...RICH, accountRef, ...attempt });
        const { message } = await world.reason(name, 'Unsupported', "the account is another namespace's");
        expect(message).to.include(field);
      }
    }
    await world.edit('fresh', { deletionPolicy: 'Orphan' });
    await world.delete('fresh');

    // A record made by watching through an account of one's own vouches for nothing.
    await world.apply('spy', { mode: 'Observe', adopt: { id: theirs.id }, ...attempts['dataDisks[data]'] });
    await world.until('spy', ({ applied }) => expect(applied).to.have.property('dataDisks[data]'));
    await world.apply('spy', {
      ...BASIC,
      accountRef,
      deletionPolicy: 'Orphan',
      ...attempts['dataDisks[data]'],
    });
    await world.reason('spy', 'Unsupported', "the account is another namespace's");
    expectCalls(world);

    const ownDisk = { dataDisks: [{ name: 'data', diskId: dataDiskOf(own), deleteWithInstance: true }] };
    await world.apply('web', { ...RICH, accountRef, ...(!gaps.givenDisks && ownDisk) });
    await world.ready('web');
    expect(dataDiskOf(await world.expectQuiet('web'))).to.equal(dataDiskOf(own));
  });
});
