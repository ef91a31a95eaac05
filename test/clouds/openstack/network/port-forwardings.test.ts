import { expect } from 'chai';
import { scenario } from '../../../support/scenario.ts';
import { answers } from '../member.ts';
import { imported, makeServerWith, settled } from '../storage/support.ts';
import { addressesOf, allocate, floating, portsOf } from './support.ts';

// Neutron has port forwardings only with a plugin.
describe('OpenStack: port forwardings', () => {
  scenario('refuses a replacement that would lose them', { simulator: {} }, async (world) => {
    const { neutron } = world.cloud;
    const id = await makeServerWith(world, {});
    const [port] = await portsOf(world, id);
    const address = await allocate(world);
    const path = `/floatingips/${(await floating(world, address)).id}/port_forwardings`;
    const port_forwarding = {
      ...{ protocol: 'tcp', external_port: 2222, internal_port: 22 },
      ...{ internal_port_id: port.id, internal_ip_address: addressesOf([port])[0] },
    };
    const made = await answers(201, neutron.post(path, { port_forwarding }));
    await imported(world, id);

    await world.edit('web', { openstack: { configDrive: true } });
    await world.reason('web', 'Unsupported', `${address} has port forwardings to the port ${port.id}`);
    expect((await floating(world, address)).port_forwardings).to.have.length(1);

    await answers(204, neutron.delete(`${path}/${made.port_forwarding.id}`));
    await world.annotate('web', 'reconcileAt', 'now');
    await world.approve('web');
    expect((await settled(world)).id).not.to.equal(id);
  });
});
