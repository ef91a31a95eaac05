import { expect } from 'chai';
import { request } from 'undici';
import { signatureHeaders } from '../../../../src/clouds/huawei-iec/signing.ts';
import { IMAGES, SITES, SUBNETS, VPCS } from '../../../../src/sandbox/huawei-iec/seed.ts';
import {
  startIec,
  type IecOptions,
  type IecSimulator,
} from '../../../../src/sandbox/huawei-iec/simulator.ts';
import type { Json } from '../../../support/json.ts';
import { contractChecker } from '../../../support/contracts.ts';
import { SIGNER, VECTORS } from '../vectors.ts';

const coverage = (demand: object, coverage_level = 'site') => ({
  coverage_level,
  coverage_policy: 'centralize',
  coverage_sites: [{ site: SITES.hangzhou.id, demands: [demand] }],
});
const network = (vpc: { id: string }, subnet: { id: string }) => ({
  vpc_id: vpc.id,
  subnets: [{ id: subnet.id }],
});
const disk = (size: number) => ({ size, volume_type: 'SAS' });

const SERVER = {
  ...{ name: 'web', count: 1, key_name: 'ops', flavor_ref: 'c6.large.2', image_ref: IMAGES[0].id },
  root_volume: disk(40),
  net_config: network(VPCS.edge, SUBNETS.front),
  coverage: coverage({ pool_id: SITES.hangzhou.pools[1].pool_id }),
};

/** Time stands still until `finish` runs all the work that is waiting. */
function stillClock() {
  let now = SIGNER.now;
  const waiting = new Set<() => void>();
  return {
    now: () => now,
    wall: () => now,
    after: (_ms: number, work: () => void) => (waiting.add(work), () => void waiting.delete(work)),
    finish() {
      now += 1000;
      for (const work of waiting) if (waiting.delete(work)) work();
    },
  };
}

describe('the IEC simulator', () => {
  let clock: ReturnType<typeof stillClock>;
  let simulator: IecSimulator;
  let contract: ReturnType<typeof contractChecker>;

  async function send(path: string, options: object): Promise<Json> {
    const { statusCode, body } = await request(new URL(path, simulator.endpoint), options);
    return { ...JSON.parse((await body.text()) || '{}'), httpStatus: statusCode };
  }
  function call(method, path: string, json?: object) {
    const url = new URL(simulator.endpoint + path);
    const unsigned = {
      method,
      url,
      headers: { 'content-type': 'application/json' },
      body: json && JSON.stringify(json),
    };
    const headers = {
      ...unsigned.headers,
      ...signatureHeaders(unsigned, simulator.key, simulator.domainId, clock.now()),
    };
    return send(url.href, { method, body: unsigned.body, headers });
  }
  const create = (fields = {}) => call('POST', '/cloudservers', { server: { ...SERVER, ...fields } });
  const read = (id: string) => call('GET', `/cloudservers/${id}`);
  const act = (verb: string, id: string, type?: string) =>
    call('POST', '/cloudservers/action', { [verb]: { servers: [{ id }], type } });

  beforeEach(async () => {
    clock = stillClock();
    contract = contractChecker('huawei-iec', /\/v1\//);
    // What the simulator refuses may well break the contract too.
    const onExchange: IecOptions['onExchange'] = (sent, reply) =>
      reply.status < 300 && contract.onExchange(sent, reply);
    simulator = await startIec({ clock, domainId: SIGNER.domainId, onExchange });
  });
  afterEach(async () => {
    await simulator.close();
    expect(contract.violations).to.deep.equal([]);
  });

  for (const { path, authorization, securityToken, method, headers, body } of VECTORS) {
    it(`takes the SDK's signature of ${method} ${path}, but not late or for another request`, async () => {
      simulator.addKey(SIGNER.accessKey, SIGNER.secretKey, securityToken);
      const signed = {
        ...headers,
        authorization,
        host: SIGNER.host,
        'x-sdk-date': SIGNER.date,
        'x-domain-id': SIGNER.domainId,
      };
      const options = {
        method,
        body,
        headers: { ...signed, ...(securityToken && { 'x-security-token': securityToken }) },
      };
      expect((await send(path, options)).httpStatus).to.be.oneOf([200, 404]);
      expect((await send(`${path}0`, options)).error_msg).to.include('verify aksk signature fail');
      simulator.configure({ clockAheadMs: 15 * 60_000 + 1000 });
      const late = await send(path, options);
      expect(late).to.include({ httpStatus: 401, error_code: 'APIGW.0301' });
      expect(late.error_msg).to.include('signature expired');
    });
  }

  it('answers an unsigned request and an unknown route as the gateway', async () => {
    expect(await send('/v1/sites', {})).to.include({ httpStatus: 401 });
    expect(await call('GET', '/jobs/1')).to.include({ httpStatus: 404, error_code: 'APIGW.0101' });
  });

  it('hides a new server, prefixes its name, and shows numbers as strings', async () => {
    const {
      httpStatus,
      server_ids: [id],
    } = await create({ bandwidth: { sharetype: 'WHOLE' }, data_volumes: [disk(10)] });
    expect([
      httpStatus,
      (await read(id)).httpStatus,
      (await call('GET', '/cloudservers')).count,
    ]).to.deep.equal([202, 404, 0]);
    clock.finish();
    const { server } = await read(id);
    expect(server).to.include({ name: 'IEC-ZS01-web', status: 'ACTIVE' });
    expect(server.flavor.ram).to.equal('4096');
    expect(server['OS-SRV-USG:launched_at']).not.to.include('Z');
    expect(server.addresses[VPCS.edge.id].map((each) => each['OS-EXT-IPS:type'])).to.have.members([
      'fixed',
      'floating',
    ]);

    await call('POST', '/cloudservers/delete', { servers: [{ id }] });
    clock.finish();
    const volumeId = server['os-extended-volumes:volumes_attached'][0].id;
    expect([
      (await read(id)).httpStatus,
      (await call('GET', `/cloudvolumes/${volumeId}`)).httpStatus,
    ]).to.deep.equal([404, 404]);
    expect(simulator.publicIps()).to.deep.equal([]);
  });

  it('refuses a create that IEC would refuse', async () => {
    const bad = [
      [{ name: 'web.1' }, 'name'],
      [{ name: 'w'.repeat(49) }, 'name'],
      [{ admin_pass: 'Good-pass-1' }, 'exactly one'],
      [{ key_name: undefined }, 'exactly one'],
      [{ key_name: undefined, admin_pass: 'weakweakweak' }, 'too weak'],
      [{ data_volumes: [disk(10), disk(10), disk(10)] }, 'at most 2'],
      [{ root_volume: disk(101) }, 'from 40 to 100'],
      [{ image_ref: IMAGES[2].id }, 'from 60 to 100'],
      [{ flavor_ref: 'pi2.2xlarge.4' }, 'does not sell'],
      [{ net_config: network(VPCS.system, SUBNETS.system) }, 'CUSTOMER'],
      [{ net_config: network(VPCS.edge, SUBNETS.wuhan) }, 'another VPC or site'],
      [{ coverage: { ...SERVER.coverage, coverage_policy: 'discrete' } }, 'coverage'],
      [{ coverage: coverage({ pool_id: SITES.hangzhou.pools[0].pool_id }) }, 'IPv4 pool'],
      [{ user_data: '#cloud-config' }, 'not base64'],
    ] as const;
    for (const [fields, words] of bad) expect((await create(fields)).error_msg).to.include(words);
    expect(simulator.servers()).to.deep.equal([]);

    const mixed = { coverage: coverage({ operator: 'chinamobile', demand_count: 1 }, 'SITE') };
    expect(await create(mixed)).to.include({ httpStatus: 202 });
    simulator.configure({ createDialect: 'sdk', quotas: { instance: 1, edgeclouds: 10 } });
    expect([(await create(mixed)).httpStatus, (await create()).httpStatus]).to.deep.equal([400, 403]);
  });

  it('shows a stop only as a task, and changes the OS only of a stopped server', async () => {
    const id = simulator.addServer({ data_volumes: [disk(10)] });
    const before = simulator.server(id);
    const changeOs = () =>
      call('POST', `/cloudservers/${id}/change-os`, { image_id: IMAGES[1].id, key_name: 'ops' });
    expect([
      (await changeOs()).httpStatus,
      (await act('os-start', id)).httpStatus,
      (await act('reboot', id)).httpStatus,
    ]).to.deep.equal([409, 409, 400]);
    await act('os-stop', id);
    expect((await read(id)).server).to.include({ status: 'ACTIVE', 'OS-EXT-STS:task_state': 'powering-off' });
    clock.finish();
    await changeOs();
    expect((await call('GET', '/cloudservers?status=ACTIVE')).count).to.equal(1);
    clock.finish();
    const { volumes, ports, image } = simulator.server(id);
    expect([volumes[1], ports, image]).to.deep.equal([before.volumes[1], before.ports, IMAGES[1]]);
    expect(volumes[0].id).not.to.equal(before.volumes[0].id);
  });

  it('renames, filters by name either way, and leaves out a faulty site', async () => {
    const id = simulator.addServer();
    const put = (server: object) => call('PUT', `/cloudservers/${id}`, { server });
    expect(await put({ description: '<b>' })).to.include({ httpStatus: 400 });
    expect(await put({ name: 'web.1' })).to.include({ id, name: 'web.1' });
    expect((await call('GET', '/cloudservers?name=web')).count).to.equal(1);
    simulator.configure({ nameFilter: 'exact' });
    expect((await call('GET', '/cloudservers?name=web')).count).to.equal(0);
    simulator.configure({ faultySites: [SITES.hangzhou.id] });
    expect(await call('GET', '/cloudservers')).to.deep.include({ count: 0, err_sites: [SITES.hangzhou.id] });
    expect(await read(id)).to.include({ httpStatus: 404 });
  });

  it('adds a NIC as often as it is asked, keeps the first, and deletes an edge cloud with its servers', async () => {
    const id = simulator.addServer();
    for (let round = 0; round < 2; round++) {
      await call('POST', `/cloudservers/${id}/nics`, {
        vpc_id: VPCS.edge.id,
        subnet_id: SUBNETS.back.id,
        nic_num: 1,
        security_groups: [],
      });
      clock.finish();
    }
    const { ports, edgeCloud } = simulator.server(id);
    expect(ports).to.have.length(3);
    expect(
      (await call('POST', `/cloudservers/${id}/nics/delete`, { nics: [{ id: ports[0].id }] })).error_msg,
    ).to.include('primary');
    await call('DELETE', `/edgeclouds/${edgeCloud.id}`);
    clock.finish();
    expect(simulator.servers()).to.deep.equal([]);
  });
});
