import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { expect } from 'chai';
import { SignJWT } from 'jose';
import { startStackit, type StackitSimulator } from '../../../../src/sandbox/stackit/simulator.ts';
import { SkippingClock } from '../../../support/skipping-clock.ts';
import { idOf, memberOf, onVolume, SERVER, stackitContract } from '../member.ts';

const NO_SUCH_ID = '00000000-0000-4000-8000-000000000000';
const STEP_MS = 3_600_000;

describe('the STACKIT simulator', () => {
  let simulator: StackitSimulator;
  let api: ReturnType<typeof memberOf>;
  let clock: SkippingClock;
  let violations: string[];

  beforeEach(async () => {
    const contract = stackitContract();
    violations = contract.violations;
    clock = new SkippingClock();
    simulator = await startStackit({ clock, onExchange: contract.onExchange });
    api = memberOf(simulator);
  });
  afterEach(async () => {
    await simulator.close();
    // Some requests here are wrong on purpose.
    expect(violations.filter((violation) => !violation.includes(': request: '))).to.deep.equal([]);
  });

  const statusOf = async (method: string, path: string, body?: object) =>
    (await api.send(method, path, body)).status;
  const read = (id: string) => api.get(`/servers/${id}?details=true`);

  it('gives a token only for an assertion that is signed as STACKIT asks', async () => {
    const { kid, iss, sub, aud, privateKey, tokenEndpoint } = JSON.parse(simulator.keyFile()).credentials;
    async function logIn(header = {}, claims = {}, key = createPrivateKey(privateKey)) {
      const iat = Math.floor(clock.now() / 1000);
      const assertion = await new SignJWT({ iss, sub, aud, jti: 'a', iat, exp: iat + 3600, ...claims })
        .setProtectedHeader({ alg: 'RS512', kid, ...header })
        .sign(key);
      const body = new URLSearchParams({
        grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
        assertion,
      });
      return (await (await fetch(tokenEndpoint, { method: 'POST', body })).json()).access_token;
    }
    const refused = [
      await logIn({ alg: 'RS256' }),
      await logIn({ kid: 'another' }),
      await logIn({}, { aud: 'another' }),
      await logIn({}, { sub: iss }),
      await logIn({}, { jti: undefined }),
      await logIn({}, {}, generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey),
    ];
    expect(refused).to.deep.equal(Array(6).fill(undefined));

    const token = await logIn();
    expect((await api.send('GET', '/servers', undefined, token)).status).to.equal(200);
    clock.skip(3_600_000);
    expect((await api.send('GET', '/servers', undefined, token)).body).to.deep.equal({
      code: 401,
      msg: 'unauthorized',
    });
  });

  it('refuses a create call with bad input as 400, and with a bad reference as 404', async () => {
    const rows: [object, number][] = [
      [{ name: 'a_b' }, 400],
      [{ labels: { 'a/b': 'c' } }, 400],
      [{ labels: { a: '_b' } }, 400],
      [{ labels: { 'stackit-a': 'b' } }, 400],
      [{ networking: undefined }, 400],
      [{ description: 'none' }, 400],
      [{ bootVolume: onVolume(false).bootVolume }, 400],
      [{ imageId: undefined, bootVolume: { source: { type: 'image', id: SERVER.imageId } } }, 400],
      [{ machineType: 't1.1' }, 400],
      [{ volumes: [simulator.addVolume({ availabilityZone: 'eu01-1' })] }, 400],
      [{ networking: { networkId: NO_SUCH_ID } }, 404],
      [{ keypairName: 'nobody' }, 404],
    ];
    for (const [fields, status] of rows)
      expect(await statusOf('POST', '/servers', { ...SERVER, ...fields }), JSON.stringify(fields)).to.equal(
        status,
      );
    expect([simulator.servers(), simulator.nics()]).to.deep.equal([[], []]);
  });

  it('makes two servers of one name, selects by label, and merges a patch', async () => {
    const id = await api.makeServer({ labels: { a: '1', b: '2' } });
    await api.makeServer({ labels: { a: '1' } });
    const selected = async (selector: string) =>
      (await api.get(`/servers?label_selector=${selector}`)).items.length;
    expect([await selected('a=1'), await selected('a=1,b=2'), await selected('a=2')]).to.deep.equal([
      2, 1, 0,
    ]);
    expect(
      (await api.change('PATCH', `/servers/${id}`, { labels: { a: null, c: '' } })).labels,
    ).to.deep.equal({ b: '2', c: '' });
    expect(
      await api.change('PATCH', `/servers/${id}`, { labels: { b: null, c: null } }),
    ).not.to.have.property('labels');
  });

  it('shows less than it was told', async () => {
    const nicIds = [simulator.addNic('private'), simulator.addNic('backend')];
    const id = await api.makeServer({ ...onVolume(true), userData: 'aGk=', networking: { nicIds } });
    expect(await api.get(`/servers/${id}`)).not.to.have.any.keys('nics', 'userData', 'serviceAccountMails');
    const [first, second] = [await read(id), await read(id)];
    expect(first).to.include({ availabilityZone: 'eu01-m', userData: 'aGk=' });
    expect(first.bootVolume).to.have.all.keys('id', 'deleteOnTermination');
    expect(first.nics).to.deep.equal(second.nics.toReversed());
  });

  it('takes no update of a deallocated server, and shows no zone for it', async () => {
    const path = `/servers/${await api.makeServer()}`;
    await api.change('POST', `${path}/deallocate`);
    expect(await api.get(path))
      .to.include({ status: 'DEALLOCATED' })
      .and.not.to.have.property('availabilityZone');
    expect(await statusOf('PATCH', path, { name: 'a' })).to.equal(409);
    expect(await statusOf('POST', `${path}/resize`, { machineType: 'g1.2' })).to.equal(409);
    expect(await statusOf('POST', `${path}/stop`)).to.equal(409);
    await api.change('POST', `${path}/start`);
    expect(await api.get(path)).to.include({ status: 'ACTIVE', availabilityZone: 'eu01-m' });
  });

  it('shows the earlier ACTIVE at the start of a resize', async () => {
    const id = await api.makeServer();
    simulator.configure({ resizeLagMs: STEP_MS, stepMs: STEP_MS });
    const { requestId } = await api.send('POST', `/servers/${id}/resize`, { machineType: 'g1.2' });
    const seen = [];
    for (let step = 0; step < 3; step++, clock.skip(STEP_MS)) {
      const { status, machineType } = await read(id);
      seen.push(`${status} ${machineType} ${(await api.get(`/requests/${requestId}`)).status}`);
    }
    expect(seen).to.deep.equal(['ACTIVE g1.1 UPDATING', 'RESIZING g1.1 UPDATING', 'ACTIVE g1.2 UPDATED']);
  });

  it('deletes with a server only what is set to go with it', async () => {
    const [stays, goes, nic] = [simulator.addVolume(), simulator.addVolume(), simulator.addNic('backend')];
    const path = `/servers/${await api.makeServer({ ...onVolume(true), volumes: [stays] })}`;
    await api.change('PUT', `${path}/volume-attachments/${goes}`, { deleteOnTermination: true });
    await api.change('PUT', `${path}/nics/${nic}`);
    expect(await statusOf('DELETE', `/volumes/${stays}`)).to.equal(409);
    expect(await statusOf('POST', `/volumes/${stays}/resize`, { size: 5 })).to.equal(400);
    expect(await statusOf('DELETE', `/networks/${idOf('backend')}/nics/${nic}`)).to.equal(409);
    expect(await statusOf('POST', '/servers', { ...SERVER, networking: { nicIds: [nic] } })).to.equal(409);
    await api.change('DELETE', path);
    expect(await statusOf('GET', path)).to.equal(404);
    expect([...simulator.volumes(), ...simulator.nics()].map(({ id }) => id)).to.deep.equal([stays, nic]);
  });

  it('gives an address to one NIC only', async () => {
    const nics = `/networks/${idOf('private')}/nics`;
    const { id } = await api.change('POST', nics, { ipv4: '10.0.0.5' });
    expect([
      await statusOf('POST', nics, { ipv4: '10.0.0.5' }),
      await statusOf('POST', nics, { ipv4: '10.1.0.5' }),
    ]).to.deep.equal([409, 400]);
    const bind = () => statusOf('POST', '/public-ips', { networkInterface: id });
    expect([await bind(), await bind()]).to.deep.equal([201, 409]);
  });
});
