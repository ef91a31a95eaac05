import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { configMaps } from '../../../../src/kube/resources.ts';
import { names } from '../../../support/cloud-names.ts';
import { eventually } from '../../../support/eventually.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import {
  base64,
  change,
  changeApproved,
  create,
  lastBody,
  outlastNameCache,
  refused,
  settle,
  uniqueName,
  withFixtures,
} from './support.ts';

const created = (world: World) => lastBody(world, world.cloud.calls.create).server;
const rebuilt = (world: World) => lastBody(world, world.cloud.calls.rebuild).rebuild;

/** Text that the world then looks for in every log line, status and Event. */
function secret(world: World, stem: string) {
  const text = uniqueName(stem);
  world.secrets.push(text, base64(text));
  return text;
}

describe('OpenStack: what the guest gets', () => {
  scenario('user data arrives byte for byte from each source, and a change rebuilds', async (world) => {
    const inline = `#cloud-config\r\n# Việt 😀 ${secret(world, 'inline')}\n\n`;
    const binary = Buffer.concat([Buffer.from([0x1f, 0x8b, 0, 0xff]), randomBytes(64), Buffer.from('\n')]);
    // Terraform would take this for encoded already.
    const looksEncoded = base64(secret(world, 'plain'));
    world.secrets.push(base64(inline), base64(binary), base64(looksEncoded));

    const { id } = await create(world, { userData: { value: inline } });
    expect(created(world).user_data).to.equal(base64(inline));

    await world.applySecret('boot', { data: binary });
    const secretKeyRef = { name: 'boot', key: 'data' };
    await changeApproved(world, { userData: { value: null, secretKeyRef } }, 'Rebuild');
    expect(rebuilt(world).user_data).to.equal(base64(binary));

    await world.applySecret('boot', { data: 'read only when the VM is made or rebuilt' });
    await settle(world);

    await world.cluster.client.apply(configMaps, {
      metadata: world.ref('boot'),
      data: { data: looksEncoded },
    });
    await changeApproved(
      world,
      { userData: { secretKeyRef: null, configMapKeyRef: secretKeyRef } },
      'Rebuild',
    );
    expect(rebuilt(world).user_data).to.equal(base64(looksEncoded));

    expect((await changeApproved(world, { userData: null }, 'Rebuild')).id).to.equal(id);
    expect(rebuilt(world).user_data).to.equal(null);
    expect(world.cloud.requests.count(world.cloud.calls.rebuild)).to.equal(3);
  });

  scenario('user data that is missing or too large holds the VM back until it is mended', async (world) => {
    const largest = randomBytes(49_149);
    await world.apply('web', { ...BASIC, userData: { secretKeyRef: { name: 'boot', key: 'data' } } });
    await world.reason('web', 'ReferenceNotFound', 'spec.userData: the Secret boot does not exist');
    await world.applySecret('boot', { other: 'x' });
    await world.reason('web', 'ReferenceNotFound', 'has no key data. Its keys: other');
    await world.applySecret('boot', { data: Buffer.concat([largest, Buffer.from('!')]) });
    await world.reason('web', 'Unsupported', 'it has 49150 bytes, and the cloud takes 49149');
    expect(world.writes()).to.deep.equal([]);

    await world.applySecret('boot', { data: largest });
    await settle(world);
    expect(created(world).user_data).to.equal(base64(largest));

    const configMapKeyRef = { name: 'late', key: 'data' };
    await refused(
      world,
      { userData: { secretKeyRef: null, configMapKeyRef } },
      'ReferenceNotFound',
      'ConfigMap late',
    );
    await world.cluster.client.apply(configMaps, {
      metadata: world.ref('late'),
      binaryData: { data: 'AP8K' },
    });
    await world.approve('web');
    await settle(world);
    expect(rebuilt(world).user_data).to.equal('AP8K');
  });

  scenario('an error that quotes user data and the password is shown without them', async (world) => {
    const { nova, faults, calls } = world.cloud;
    const [value, password] = [secret(world, 'data'), secret(world, 'password')];
    const incomplete = { name: 'web', networks: 'none', user_data: base64(value), adminPass: password };
    const { status, body } = await nova.post('/servers', { server: incomplete });
    expect(body.badRequest.message).to.include(base64(value)).and.include(password);

    faults.answer(calls.create, { status, body }, { times: Infinity });
    await world.applySecret('admin', { password });
    const adminPassword = { secretKeyRef: { name: 'admin', key: 'password' } };
    await world.apply('web', { ...BASIC, userData: { value }, adminPassword });
    await world.reason('web', 'OperationFailed', "'flavorRef' is a required property");

    faults.clear();
    const message = `A filter disliked ${base64(value)} and ${password}.`;
    faults.answer(calls.create, { status, body: { badRequest: { message } } }, { times: Infinity });
    await world.annotate('web', 'reconcileAt', 'now');
    await world.reason('web', 'OperationFailed', 'A filter disliked [redacted] and [redacted]');
  });

  scenario('the admin password is set at create, and again when its Secret changes', async (world) => {
    const [first, second, third] = ['first', 'second', 'third'].map((stem) => secret(world, stem));
    const changed = () =>
      world.cloud.requests.list({ bodyKey: 'changePassword' }).map(({ body, status }) => [body, status]);
    const accepted = (adminPass: string) => [{ changePassword: { adminPass } }, 202];
    await world.applySecret('admin', { password: `${first}\n` });
    await create(world, { adminPassword: { secretKeyRef: { name: 'admin', key: 'password' } } });
    expect(created(world).adminPass).to.equal(first);

    await world.applySecret('admin', { password: second });
    await eventually(() => expect(changed()).to.deep.equal([accepted(second)]));
    await change(world, { powerState: 'Stopped' });

    await world.applySecret('admin', { password: third });
    await world.reason('web', 'DeferredWhileStopped', 'adminPassword');
    expect((await change(world, { powerState: 'Running' })).calls).to.deep.equal([
      'os-start',
      'changePassword',
    ]);
    expect(changed()).to.deep.equal([accepted(second), accepted(third)]);

    await changeApproved(world, { image: names.imageB }, 'Rebuild');
    expect(rebuilt(world).adminPass).to.equal(third);
    expect((await change(world, { adminPassword: null })).calls).to.deep.equal([]);
  });

  scenario(
    'a key pair is changed and removed by a rebuild, and its deletion blocks nothing',
    withFixtures(async (world, fixtures) => {
      const keyPair = await fixtures.keyPair();
      const { id, server } = await create(world, { keyPair, metadata: { role: 'web' }, tags: ['blue'] });
      expect(server.key_name).to.equal(keyPair);
      await fixtures.remove();
      outlastNameCache(world);
      await settle(world);

      const changed = await changeApproved(world, { keyPair: names.keyPair }, 'Rebuild');
      expect(changed.server).to.deep.include({
        id,
        key_name: names.keyPair,
        image: server.image,
        tags: ['blue'],
      });
      expect(changed.server.metadata).to.include({
        role: 'web',
        'drover-instance': server.metadata['drover-instance'],
      });
      expect((await changeApproved(world, { keyPair: null }, 'Rebuild')).server).to.include({
        id,
        key_name: null,
      });
    }),
  );

  scenario('a config drive is given at create, and taken away by a replacement', async (world) => {
    const { id, server } = await create(world, { openstack: { configDrive: true } });
    expect(server.config_drive).to.equal('True');
    const replaced = await changeApproved(world, { openstack: { configDrive: false } }, 'Replace');
    expect(replaced.id).not.to.equal(id);
    expect(replaced.server.config_drive).to.equal('');
    const { plan } = await refused(world, { openstack: { configDrive: true } }, 'AwaitingApproval');
    expect(plan.impact).to.equal('Replace');
  });

  scenario('personality files are written at create and by a rebuild', async (world) => {
    const [first, second] = [`é ${secret(world, 'first')}\n`, secret(world, 'second')];
    const files = (content: string) => ({ openstack: { personality: [{ path: '/etc/motd', content }] } });
    const { id, server } = await create(world, {
      ...files(first),
      tags: ['blue'],
      description: 'with files',
    });
    expect(created(world).personality).to.deep.equal([{ path: '/etc/motd', contents: base64(first) }]);
    expect(server).to.deep.include({ tags: ['blue'], description: 'with files' });

    expect((await changeApproved(world, files(second), 'Rebuild')).id).to.equal(id);
    expect(rebuilt(world).personality).to.deep.equal([{ path: '/etc/motd', contents: base64(second) }]);

    // No microversion has both personality files and either of these.
    await refused(world, { hostname: 'web' }, 'Unsupported', /personality: .*lacks hostname/);
    const { plan } = await refused(world, { hostname: null, userData: { value: 'x' } }, 'AwaitingApproval');
    expect(plan.impact).to.equal('Replace');

    await changeApproved(world, { userData: null, openstack: null }, 'Rebuild');
    expect(rebuilt(world)).not.to.have.property('personality');
  });
});
