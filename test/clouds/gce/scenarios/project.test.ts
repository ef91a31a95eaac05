import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { created } from '../../../support/instances.ts';
import { BASIC } from '../../../support/world.ts';
import { expectAtRest, expectWrites, gceScenario, walk } from './support.ts';

const sshKeys = ['alice:ssh-ed25519 AAAA'];

describe('GCE: the project', () => {
  gceScenario('can be given by its number in the account', { account: false }, async (world, simulator) => {
    await world.applySecret('cloud', world.cloud.secret);
    await world.applyAccount('default', { project: simulator.project().number });
    await world.cloud.makeDisk('given');
    await created(world, { dataDisks: [{ name: 'data', diskId: 'given' }] });
    await expectAtRest(world);
  });

  gceScenario('has to be given by its id in what a manifest refers to', async (world, simulator) => {
    const { number } = simulator.project();
    await world.cloud.makeDisk('given');
    for (const fields of [
      { networkInterfaces: [{ subnet: `${number}/default` }] },
      { dataDisks: [{ name: 'data', diskId: `projects/${number}/zones/${names.zoneA}/disks/given` }] },
    ]) {
      await world.apply('web', { ...BASIC, ...fields });
      await world.reason('web', 'Unsupported', `write the project's id in place of its number, ${number}`);
    }
    expectWrites(world, []);
  });

  gceScenario('is listed in part while one of its zones does not answer', async (world, simulator) => {
    const { id } = await created(world);
    simulator.configure({ unreachableZones: [names.zoneB] });
    await world.cloud.changePower(id, 'stop');
    await world.until('web', ({ history }) => expect(history[0].corrects).to.deep.equal(['powerState']));
    simulator.configure({ unreachableZones: [] });
  });

  gceScenario(
    'or the VM may turn OS Login on, under which sshKeys would do nothing',
    async (world, simulator) => {
      await created(world);
      await world.edit('web', { sshKeys, metadata: { 'enable-oslogin': 'TRUE' } });
      await world.reason('web', 'Unsupported', /spec.sshKeys: .*OS Login/);
      simulator.setProjectMetadata({ 'enable-oslogin': 'true' });
      await world.edit('web', { metadata: null });
      await world.reason('web', 'Unsupported', /spec.sshKeys: .*OS Login/);
      await walk(world, [[{ metadata: { 'enable-oslogin': 'FALSE' } }, ['setMetadata', 'setMetadata']]]);
    },
  );

  gceScenario(
    "a breach of its organisation's policy is reported, and not taken for a stale fingerprint",
    async (world, simulator) => {
      const message = 'Constraint constraints/compute.vmExternalIpAccess violated for project 1.';
      const body = { error: { code: 412, message, errors: [{ reason: 'conditionNotMet', message }] } };
      await created(world);
      world.cloud.faults.answer(world.cloud.calls.label, { status: 412, body });
      simulator.failNext('setTags', 'CONDITION_NOT_MET', { message });
      await world.edit('web', { labels: { a: 'b' } });
      await world.reason('web', 'OperationFailed', /refused to .*vmExternalIpAccess/);
      await world.edit('web', { labels: null, tags: ['a'] });
      await world.reason('web', 'OperationFailed', /failed to .*vmExternalIpAccess/);
      expectWrites(world, ['setLabels', 'setTags']);
    },
  );

  gceScenario(
    'a limit on how often one resource is used is waited out for ten minutes',
    async (world, simulator) => {
      await created(world);
      simulator.failNext('insert', 'RESOURCE_OPERATION_RATE_EXCEEDED');
      const askedAt = world.clock.now();
      await world.edit('web', { dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }] });
      const { failures } = await world.reason('web', 'QuotaExceeded', 'RESOURCE_OPERATION_RATE_EXCEEDED');
      expect(Date.parse(failures[0].retryAt) - askedAt).to.be.at.least(600_000);
      expectWrites(world, ['disks.insert']);
      world.clock.skip(660_000);
      await world.ready('web');
    },
  );
});
