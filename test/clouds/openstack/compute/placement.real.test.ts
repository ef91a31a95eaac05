import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC } from '../../../support/world.ts';
import { change, changeApproved, create, lastBody, refused, withFixtures, zoneOf } from './support.ts';

describe('OpenStack: placement', () => {
  scenario('a zone is sent, compared, and changed by a replacement', async (world) => {
    const first = await create(world, { zone: names.zoneB });
    expect([zoneOf(first.server), first.status.zone]).to.deep.equal([names.zoneB, names.zoneB]);

    const typo = `${names.zoneA}x`;
    await refused(world, { zone: typo }, 'ReferenceNotFound', `"${typo}". The nearest names: ${names.zoneA}`);

    const { id, server, plan } = await changeApproved(world, { zone: names.zoneA }, 'Replace');
    expect(plan.changes).to.deep.equal([
      { field: 'zone', from: names.zoneB, to: names.zoneA, impact: 'Replace' },
    ]);
    expect(id).not.to.equal(first.id);
    expect(zoneOf(server)).to.equal(names.zoneA);
    expect((await change(world, { zone: null })).calls).to.deep.equal([]);
  });

  scenario('a zone hint is never compared, and a shelved VM wakes where it was', async (world) => {
    const { id, server } = await create(world, { openstack: { zoneHint: names.zoneB } });
    expect(zoneOf(server)).to.equal(names.zoneB);
    for (const zoneHint of ['no-such-zone', names.zoneA])
      expect((await change(world, { openstack: { zoneHint } })).calls).to.deep.equal([]);

    const shelved = await change(world, { powerState: 'Shelved' });
    expect(shelved.status.zone).to.equal(names.zoneB);
    await world.cloud.restingIn(id, 'SHELVED_OFFLOADED');
    const woken = await change(world, { powerState: 'Running' });
    expect(lastBody(world, { bodyKey: 'unshelve' }).unshelve).to.deep.equal({
      availability_zone: names.zoneB,
    });
    expect(zoneOf(woken.server)).to.equal(names.zoneB);
  });

  scenario('a VM that named no zone also wakes where it was', { simulator: {} }, async (world) => {
    const { server } = await create(world);
    await change(world, { powerState: 'Shelved' });
    expect(zoneOf((await change(world, { powerState: 'Running' })).server)).to.equal(zoneOf(server));
  });

  scenario(
    'zone:host:node reads back as the zone',
    { simulator: { allowForcedHost: true } },
    async (world) => {
      const { id, status } = await create(world, { zone: 'az-b:compute-b:compute-b' });
      expect(world.cloud.simulator!.server(id)!.host).to.equal('compute-b');
      expect(status.zone).to.equal('az-b');

      const moved = await changeApproved(world, { zone: ':compute-a' }, 'Replace');
      expect(world.cloud.simulator!.server(moved.id)!.host).to.equal('compute-a');
      expect((await change(world, { zone: 'az-a' })).calls).to.deep.equal([]);
    },
  );

  scenario('a member who names a host is told what the policy says', async (world) => {
    await world.apply('web', { ...BASIC, zone: `${names.zoneA}:some-host` });
    await world.reason('web', 'OperationFailed', 'forced_host');
    expect(await world.cloud.vms()).to.deep.equal([]);
  });

  scenario(
    'every scheduler hint is sent, and a change takes a new VM',
    withFixtures(async (world, fixtures) => {
      const [group, otherGroup] = await Promise.all([fixtures.serverGroup(), fixtures.serverGroup()]);
      const stranger = randomUUID();
      const schedulerHints = {
        group,
        differentHost: [stranger],
        query: '[">=", "$free_ram_mb", 1]',
        targetCell: 'cell1',
        differentCell: ['cell8', 'cell9'],
        buildNearHostIP: '192.0.2.1/0',
        additionalProperties: { rack: 'r7' },
      };
      const first = await create(world, { openstack: { schedulerHints } });
      expect(lastBody(world, world.cloud.calls.create)['os:scheduler_hints']).to.deep.equal({
        group,
        different_host: [stranger],
        query: '[">=", "$free_ram_mb", 1]',
        target_cell: 'cell1',
        different_cell: ['cell8', 'cell9'],
        build_near_host_ip: '192.0.2.1',
        cidr: '/0',
        rack: 'r7',
      });
      expect(first.server.server_groups).to.deep.equal([group]);

      const regroup = (id: string) => ({ openstack: { schedulerHints: { group: id } } });
      await refused(world, regroup(stranger), 'ReferenceNotFound', `no server group "${stranger}"`);
      const { id, server } = await changeApproved(world, regroup(otherGroup), 'Replace');
      expect(server.server_groups).to.deep.equal([otherGroup]);

      // Fewer hints ask for nothing that the VM lacks.
      const others = Object.keys(schedulerHints).filter((hint) => hint !== 'group');
      const onlyGroup = Object.fromEntries(others.map((hint) => [hint, null]));
      for (const fewer of [onlyGroup, { group: null }, null])
        expect((await change(world, { openstack: { schedulerHints: fewer } })).id).to.equal(id);
    }),
  );

  scenario('sameHost is sent, and so is a hint given by its name in Nova', async (world) => {
    const neighbour = await create(world, {}, 'db');
    const schedulerHints = { sameHost: [neighbour.id], additionalProperties: { target_cell: 'cell1' } };
    await create(world, { openstack: { schedulerHints } });
    expect(lastBody(world, world.cloud.calls.create)['os:scheduler_hints']).to.deep.equal({
      same_host: [neighbour.id],
      target_cell: 'cell1',
    });
  });
});
