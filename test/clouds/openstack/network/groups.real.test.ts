import { expect } from 'chai';
import { answers } from '../member.ts';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC } from '../../../support/world.ts';
import { created, edited, expectRefusal, networkId, settled } from '../storage/support.ts';
import { expectGroups, groupIds, makePort, plug, port, portsOf, withNetwork } from './support.ts';

const { groupA, groupB } = names;

describe('OpenStack: security groups', () => {
  scenario('are exact on every listed interface, by name or id, and drift is undone', async (world) => {
    const [idOfB, idOfDefault] = await groupIds(world, groupB, 'default');
    const [given, later] = [await makePort(world), await makePort(world)];
    const nics = [...BASIC.networkInterfaces, { port: given.id }];
    const { id } = await created(world, {
      ...BASIC,
      networkInterfaces: nics,
      securityGroups: [groupA, idOfB],
    });
    await expectGroups(world, id, groupA, groupB);

    await edited(world, {
      networkInterfaces: [...nics, { network: names.otherNetwork }, { port: later.id }],
    });
    await expectGroups(world, id, groupA, groupB);
    // They had them from the start, not through a correction.
    expect(world.get('web').status.history).to.have.length(2);

    await edited(world, { securityGroups: [groupB] });
    await expectGroups(world, id, groupB);
    await answers(
      200,
      world.cloud.neutron.put(`/ports/${given.id}`, { port: { security_groups: [idOfDefault] } }),
    );
    await settled(world, ({ history }) =>
      expect(history[0].summary).to.equal(`securityGroups from default to ${groupB}`),
    );
    await expectGroups(world, id, groupB);
    expect(world.writes().filter((write) => write.includes('/action'))).to.deep.equal([]);
  });

  scenario(
    "an empty list means none, others' interfaces keep theirs, and unset means unmanaged",
    async (world) => {
      const { id, history } = await created(world, { ...BASIC, securityGroups: [] });
      await expectGroups(world, id);
      expect(history).to.have.length(1);
      const others = await plug(world, id, { net_id: await networkId(world, names.otherNetwork) });
      await edited(world, { securityGroups: [groupA] });
      expect((await port(world, others.id)).security_groups).to.deep.equal(await groupIds(world, 'default'));

      const before = await portsOf(world, id);
      await edited(world, { securityGroups: null });
      expect(await portsOf(world, id)).to.have.deep.members(before);
    },
  );

  scenario('a network without port security takes none', async (world) => {
    await withNetwork(
      world,
      { port_security_enabled: false, subnets: [{ cidr: '10.79.0.0/24' }] },
      async (network) => {
        const networkInterfaces = [...BASIC.networkInterfaces, { network }];
        const status = await created(world, { ...BASIC, networkInterfaces, securityGroups: [groupA] });
        const ports = await Promise.all(status.networkInterfaces.map((nic) => port(world, nic.port)));
        expect(ports.map((each) => each.security_groups)).to.deep.equal([await groupIds(world, groupA), []]);
        const edit = { networkInterfaces: [{ network }], securityGroups: [groupB] };
        await expectRefusal(world, edit, 'Unsupported', 'securityGroups: port security is off');
      },
    );
  });

  scenario(
    'an interface is not put back with the default group while its own is gone',
    { simulator: {} },
    async (world) => {
      const { neutron, nova } = world.cloud;
      const status = await created(world, { ...BASIC, securityGroups: [groupA] });
      const [group] = await groupIds(world, groupA);
      await world.stopOperator();
      await answers(200, neutron.put(`/security-groups/${group}`, { security_group: { name: 'renamed' } }));
      await answers(
        202,
        nova.delete(`/servers/${status.id}/os-interface/${status.networkInterfaces[0].port}`),
      );
      world.startOperator();
      await world.reason(
        'web',
        'ReferenceNotFound',
        `securityGroups: there is no security group "${groupA}"`,
      );
      await world.expectQuiet('web');
      expect(await portsOf(world, status.id)).to.deep.equal([]);
    },
  );
});
