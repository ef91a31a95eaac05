import { expect } from 'chai';
import { scenario } from '../../../support/scenario.ts';
import { BASIC } from '../../../support/world.ts';
import { callsSince, refused } from './support.ts';

const TOO_NEW = [
  { since: 19, field: 'description', value: 'text' },
  { since: 26, field: 'tags', value: ['blue'] },
  { since: 90, field: 'hostname', value: 'web' },
];

describe('OpenStack: old microversions', () => {
  for (const minor of [1, 26, 46, 53, 60]) {
    const simulator = { maxMicroversion: `2.${minor}`, stepMs: 2 };
    const lacking = TOO_NEW.filter(({ since }) => minor < since);
    const offered = Object.fromEntries(
      TOO_NEW.filter(({ since }) => minor >= since).map(({ field, value }) => [field, value]),
    );

    scenario(`at 2.${minor} a VM lives its whole life`, { simulator }, async (world) => {
      const cloud = world.cloud.simulator!;
      const settle = async () => {
        await world.ready('web');
        return cloud.server((await world.expectQuiet('web')).id)!;
      };
      const change = (edit: object) => world.edit('web', edit).then(settle);
      const changeApproved = async (edit: object, impact: string) => {
        expect((await refused(world, edit, 'AwaitingApproval')).plan.impact).to.equal(impact);
        await world.approve('web');
        return settle();
      };

      await world.apply('web', { ...BASIC, hostname: 'web' });
      await world.reason('web', 'Unsupported', `this cloud has 2.${minor}.`);
      expect(callsSince(world, 0)).to.deep.equal([]);

      await world.apply('web', { ...BASIC, ...offered, zone: 'az-b', metadata: { role: 'web' } });
      const { id, tags } = await settle();
      expect(tags).to.deep.equal(offered.tags ?? []);
      for (const { since, field, value } of lacking) {
        const words = new RegExp(`^spec.${field}.*microversion 2.${since}`);
        await refused(world, { [field]: value, powerState: 'Stopped' }, 'Unsupported', words);
        await world.edit('web', { [field]: null, powerState: null });
      }

      const resized = await change({ machineType: 'medium', name: 'two', powerState: 'Stopped' });
      expect(resized).to.include({ id, flavor: 'medium', name: 'two', status: 'SHUTOFF' });
      const rebuilt = await changeApproved({ image: 'debian-13' }, 'Rebuild');
      expect(rebuilt).to.include({ id, imageId: cloud.imageId('debian-13'), status: 'SHUTOFF' });
      expect(await change({ powerState: 'Shelved' })).to.include({ status: 'SHELVED_OFFLOADED' });
      expect(await change({ powerState: 'Running' })).to.include({ id, status: 'ACTIVE', zone: 'az-b' });

      const rekeyed = await changeApproved({ keyPair: 'ops' }, minor < 54 ? 'Replace' : 'Rebuild');
      expect(rekeyed.id === id).to.equal(minor >= 54);
      expect((await world.cloud.nova.at().read(`/servers/${rekeyed.id}`)).server.key_name).to.equal('ops');
      const last = await changeApproved({ userData: { value: 'hello' } }, minor < 57 ? 'Replace' : 'Rebuild');
      expect(String(last.userData)).to.equal('hello');
      expect(last).to.deep.include({ name: 'two', flavor: 'medium', tags: offered.tags ?? [] });
      expect(cloud.servers()).to.have.length(1);
    });
  }

  scenario(
    'at 2.1 a failed stop is noticed without events',
    { simulator: { maxMicroversion: '2.1' } },
    async (world) => {
      await world.apply('web', { ...BASIC, metadata: { sandbox_fail: 'power_off' }, powerState: 'Stopped' });
      await world.reason('web', 'OperationFailed', /stop the VM: it gives no reason. Quote the request req-/);
      expect(callsSince(world, 1)).to.deep.equal(['os-stop']);
    },
  );
});
