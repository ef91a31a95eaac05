import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { answers, refuses } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { UNKNOWN_ID, useProject } from './project.ts';
import type { TestServer } from './test-server.ts';

describe('Neutron, and the interfaces of a server', () => {
  const project = useProject();
  const { ids, prefix } = project;
  let server: TestServer;
  let given: Json;
  let made: Json;
  let floating: Json;
  const attach = (interfaceAttachment: object) =>
    project.nova.post(`${server.path}/os-interface`, { interfaceAttachment });
  const portNow = async (id: string) => (await project.neutron.read(`/ports/${id}`)).port;

  before(async () => {
    given = await project.port();
    const networks = [{ port: given.id }, { uuid: ids.otherNetwork }];
    server = await project.boot({ networks, security_groups: [{ name: ids.groupA }] });
    made = (await server.ports()).find(({ id }) => id !== given.id);
  });

  it('gives the groups of a create only to the ports that Nova makes', async () => {
    expect(made.security_groups).to.eql([ids.groupA]);
    expect(await portNow(given.id)).to.deep.include({
      device_id: server.id,
      security_groups: [ids.defaultGroup],
    });
    const { security_groups, addresses } = await server.show();
    expect(security_groups).to.have.deep.members([{ name: 'default' }, { name: names.groupA }]);
    expect(addresses[names.network]).to.eql([
      {
        version: 4,
        addr: given.fixed_ips[0].ip_address,
        'OS-EXT-IPS:type': 'fixed',
        'OS-EXT-IPS-MAC:mac_addr': given.mac_address,
      },
    ]);
  });

  it('refuses a port or an address that is in use', async () => {
    const { ip_address } = given.fixed_ips[0];
    const create = (network: object) =>
      project.nova.post('/servers', project.serverBody({ networks: [network] }));
    await refuses(409, 'is still in use', create({ port: given.id }));
    await refuses(400, 'is already in use', create({ uuid: ids.network, fixed_ip: ip_address }));
    await refuses(409, 'is still in use', attach({ port_id: given.id }));
    await refuses(409, 'already in use', attach({ net_id: ids.network, fixed_ips: [{ ip_address }] }));
    const port = { name: prefix, network_id: ids.network, fixed_ips: [{ ip_address }] };
    await refuses(409, 'IpAddressAlreadyAllocated', project.neutron.post('/ports', { port }));
  });

  it('refuses to attach what does not exist', async () => {
    await refuses(404, 'could not be found', attach({ port_id: UNKNOWN_ID }));
    await refuses(400, 'Must not input both', attach({ port_id: given.id, net_id: ids.network }));
  });

  it('shows a group once for each port, and will not add it twice', async () => {
    const port = { security_groups: [ids.groupA] };
    await answers(200, project.neutron.put(`/ports/${given.id}`, { port }));
    expect((await server.show()).security_groups).to.eql([{ name: names.groupA }, { name: names.groupA }]);
    await answers(400, server.act('addSecurityGroup', { name: names.groupA }));
    await refuses(404, 'not associated', server.act('removeSecurityGroup', { name: names.groupB }));
    const unknown = { port: { security_groups: [UNKNOWN_ID] } };
    await refuses(404, 'SecurityGroupNotFound', project.neutron.put(`/ports/${given.id}`, unknown));
  });

  it('gives a later interface the default group, and deletes its port on detach', async () => {
    const { interfaceAttachment: added } = await answers(
      200,
      attach({ net_id: ids.otherNetwork, tag: 'late' }),
    );
    expect(added).to.have.keys('net_id', 'port_id', 'mac_addr', 'port_state', 'fixed_ips', 'tag');
    expect((await portNow(added.port_id)).security_groups).to.eql([ids.defaultGroup]);
    await answers(202, project.nova.delete(`${server.path}/os-interface/${added.port_id}`));
    await project.gone(project.neutron, `/ports/${added.port_id}`);
  });

  it('filters, trims and pages lists of ports', async () => {
    const mine = `/ports?device_id=${server.id}`;
    const [first, second] = [given.id, made.id].sort();
    const page = await project.neutron.read(`${mine}&fields=id&limit=1`);
    expect(page.ports).to.eql([{ id: first }]);
    const next = page.ports_links.find(({ rel }: Json) => rel === 'next').href;
    expect((await project.neutron.read(next)).ports).to.eql([{ id: second }]);
    const byAddress = `${mine}&fields=id&fixed_ips=ip_address%3D${made.fixed_ips[0].ip_address}`;
    expect((await project.neutron.read(byAddress)).ports).to.eql([{ id: made.id }]);
    await refuses(400, 'invalid attribute for filtering', project.neutron.get('/ports?colour=red'));
    await refuses(404, 'PortNotFound', project.neutron.get(`/ports/${UNKNOWN_ID}`));
  });

  it('associates a floating IP, which Nova then shows', async () => {
    floating = await project.floatingIp({ port_id: given.id });
    expect(floating).to.include({ port_id: given.id, fixed_ip_address: given.fixed_ips[0].ip_address });
    const { floatingips } = await project.neutron.read(`/floatingips?description=${prefix}`);
    expect(floatingips.map(({ id }: Json) => id)).to.eql([floating.id]);
    const { addresses } = await server.until((seen) => seen.addresses[names.network].length === 2);
    expect(addresses[names.network][1]).to.include({
      addr: floating.floating_ip_address,
      'OS-EXT-IPS:type': 'floating',
    });
  });

  it('refuses a second floating IP, an unrouted port, a chosen address and an inner network', async () => {
    const allocate = (fields: object) =>
      project.neutron.post('/floatingips', {
        floatingip: { description: prefix, floating_network_id: ids.publicNetwork, ...fields },
      });
    await refuses(409, 'FloatingIPPortAlreadyAssociated', allocate({ port_id: given.id }));
    await refuses(404, 'ExternalGatewayForFloatingIPNotFound', allocate({ port_id: made.id }));
    await refuses(
      403,
      'PolicyNotAuthorized',
      allocate({ floating_ip_address: floating.floating_ip_address }),
    );
    await refuses(400, 'not a valid external network', allocate({ floating_network_id: ids.network }));
  });

  it('deletes only its own ports with the server, so a given port keeps its floating IP', async () => {
    const floatingNow = async () => (await project.neutron.read(`/floatingips/${floating.id}`)).floatingip;
    await server.delete();
    await answers(404, project.neutron.get(`/ports/${made.id}`));
    expect(await portNow(given.id)).to.deep.include({
      device_id: '',
      device_owner: '',
      fixed_ips: given.fixed_ips,
    });
    expect(await floatingNow()).to.include({ port_id: given.id });
    await answers(204, project.neutron.delete(`/ports/${given.id}`));
    expect(await floatingNow()).to.include({ port_id: null, fixed_ip_address: null });
  });
});
