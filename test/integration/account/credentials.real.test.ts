import { expect } from 'chai';
import { stringify } from 'yaml';
import { FINALIZERS } from '../../../src/api/names.ts';
import { cloudAccounts } from '../../../src/controller/cluster.ts';
import { namespaces, secrets } from '../../../src/kube/resources.ts';
import { answers, requestToken, send } from '../../clouds/openstack/member.ts';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC, type World } from '../../support/world.ts';
import {
  accountOf,
  accountReason,
  applyEntry,
  applyPassword,
  entryOf,
  tokensOf,
} from '../../support/accounts.ts';

/** Keystone, as the world's own user. */
async function keystoneOf(world: World) {
  const { secret, account } = world.cloud;
  const login = await requestToken(secret['clouds.yaml'], account.openstack.cloud);
  const root = entryOf(world).auth.auth_url.replace(/(\/v3)?\/?$/, '/v3');
  const token = { 'x-auth-token': login.headers.get('x-subject-token')! };
  return {
    userId: login.body.token.user.id,
    // A Keystone that serves from threads can take one caller's token for another's, and then refuses at random.
    call: (status: number, method: string, path: string, body?: object, headers = {}) =>
      eventually(() => answers(status, send(method, root + path, body, { ...token, ...headers }))),
  };
}

/** Waits for the account to give the reason, and for the VM to repeat its message. */
async function expectFault(world: World, reason: string, words: string) {
  const message = await accountReason(world, reason, words);
  await world.reason('web', 'AccountNotReady', message);
}

describe('a CloudAccount and its credentials', () => {
  scenario('logs in through a profile that clouds-public.yaml defines', { account: false }, async (world) => {
    const { auth, ...site } = entryOf(world);
    const { auth_url, ...login } = auth;
    const clouds = { [world.cloud.account.openstack.cloud]: { profile: 'our-site', auth: login } };
    await world.applySecret('cloud', { 'clouds.yaml': stringify({ clouds }) });
    await world.applyAccount('default');
    await accountReason(world, 'InvalidCredentials', 'profile');
    await world.applySecret('cloud', {
      'clouds.yaml': stringify({ clouds }),
      'clouds-public.yaml': stringify({ 'public-clouds': { 'our-site': { ...site, auth: { auth_url } } } }),
    });
    await accountReason(world, 'Connected');
    expect((await accountOf(world)).status.project).to.equal(world.cloud.projectId);
  });

  scenario(
    'names each thing that is amiss, and makes no VM until all is mended',
    { account: false },
    async (world) => {
      const { cloud } = world;
      await world.apply('web', BASIC);
      await world.reason('web', 'AccountNotReady', 'The CloudAccount default does not exist');

      await world.applyAccount('default');
      await expectFault(
        world,
        'SecretNotFound',
        `The Secret cloud does not exist in the namespace ${world.namespace}`,
      );
      await world.applySecret('cloud', { 'clouds.yml.bak': 'x', notes: 'y' });
      await expectFault(world, 'InvalidCredentials', 'clouds.yaml');
      await applyPassword(world, 'not-the-password');
      await expectFault(world, 'InvalidCredentials', 'Keystone refused the login');
      expect(cloud.requests.count()).to.equal(0);

      const outage = cloud.faults.drop({}, { times: Infinity, afterActing: false });
      await world.applySecret('cloud', cloud.secret);
      await expectFault(world, 'CloudUnavailable', new URL(cloud.account.endpoints.compute).host);
      expect(world.writes()).to.deep.equal([]);

      outage.remove();
      await world.ready('web');
      expect(await cloud.vms()).to.have.length(1);
      expect((await accountOf(world)).status).to.include({
        project: cloud.projectId,
        clusterId: world.namespace,
      });
      const warnings = (await world.events('default')).map(({ reason }) => reason);
      expect(warnings).to.include.members(['SecretNotFound', 'InvalidCredentials', 'CloudUnavailable']);
    },
  );

  scenario('leaves a VM alone while the password is wrong, and catches up afterwards', async (world) => {
    await world.apply('web', BASIC);
    const { id } = await world.ready('web');
    const before = world.writes();

    await applyPassword(world, 'not-the-password');
    await expectFault(world, 'InvalidCredentials', 'Keystone refused the login');
    await world.edit('web', { powerState: 'Stopped' });
    expect(await world.reason('web', 'AccountNotReady')).to.include({ id, phase: 'Running' });
    expect(world.writes()).to.deep.equal(before);

    await world.applySecret('cloud', world.cloud.secret);
    await world.ready('web');
    expect((await world.cloud.vms()).map((vm) => [vm.id, vm.power])).to.deep.equal([[id, 'Stopped']]);
  });

  scenario(
    'logs in once, again after a revocation, and follows its Secret to an application credential',
    async (world) => {
      const keystone = await keystoneOf(world);
      const secretOf = () => world.cluster.client.get(secrets, world.ref('cloud'));
      await accountReason(world, 'Connected');
      await Promise.all(['a', 'b'].map((name) => world.apply(name, BASIC).then(() => world.ready(name))));
      expect((await secretOf())!.metadata.finalizers).to.deep.equal([FINALIZERS.inUse]);
      await world.applyAccount('default', { defaults: { deletionPolicy: 'Delete' } });
      await accountReason(world, 'Connected');
      await world.sweeps(2);
      expect(tokensOf(world)).to.have.length(1);

      const versions = world.versions.length;
      await keystone.call(204, 'DELETE', '/auth/tokens', undefined, {
        'x-subject-token': tokensOf(world)[0],
      });
      // Nova may remember a token as valid for minutes, so its refusal is not left to chance.
      const revoked = tokensOf(world)[0];
      if (!world.cloud.simulator) {
        world.cloud.faults.answer(
          { where: ({ headers }) => headers['x-auth-token'] === revoked },
          { status: 401 },
        );
      }
      await eventually(() => expect(tokensOf(world)).to.have.length(2));

      const path = `/users/${keystone.userId}/application_credentials`;
      const wanted = { application_credential: { name: world.namespace } };
      const { id, secret } = (await keystone.call(201, 'POST', path, wanted)).application_credential;
      try {
        world.secrets.push(secret);
        const { auth, ...entry } = entryOf(world);
        await applyEntry(world, {
          ...entry,
          auth_type: 'v3applicationcredential',
          auth: {
            auth_url: auth.auth_url,
            application_credential_id: id,
            application_credential_secret: secret,
          },
        });
        await eventually(() => expect(tokensOf(world)).to.have.length(3));
        await world.sweeps(2);
        expect(world.versions.slice(versions), 'writes to the VMs').to.deep.equal([]);

        await Promise.all(['a', 'b'].map((name) => world.delete(name).then(() => world.gone(name))));
        const used = world.cloud.requests
          .list(world.cloud.calls.delete)
          .map(({ headers }) => headers['x-auth-token']);
        expect(new Set(used)).to.deep.equal(new Set([tokensOf(world)[2]]));
        const subject = { 'x-subject-token': used[0] };
        const { token } = await keystone.call(200, 'GET', '/auth/tokens', undefined, subject);
        expect(token.methods).to.deep.equal(['application_credential']);
        expect(tokensOf(world)).to.have.length(3);
        world.secrets.push(...tokensOf(world));
      } finally {
        await keystone.call(204, 'DELETE', `${path}/${id}`);
      }
    },
  );

  scenario(
    'is held with its Secret until the VMs are gone, so that a namespace can be deleted',
    async (world) => {
      const { client } = world.cluster;
      const finalizersOf = async (name: string) =>
        (await client.get(secrets, world.ref(name)))!.metadata.finalizers;
      await world.apply('web', BASIC);
      await world.ready('web');
      await world.applySecret('next', world.cloud.secret);
      await world.applyAccount('default', { credentials: { secretRef: { name: 'next' } } });
      await eventually(async () =>
        expect([await finalizersOf('cloud'), await finalizersOf('next')]).to.deep.equal([
          undefined,
          [FINALIZERS.inUse],
        ]),
      );

      // The worst order in which a namespace's objects can go.
      await client.delete(secrets, world.ref('next'));
      await client.delete(cloudAccounts, world.ref('default'));
      await client.delete(namespaces, { name: world.namespace });
      await world.delete('web');
      await world.gone('web');
      expect(await world.cloud.vms()).to.deep.equal([]);
      await eventually(async () =>
        expect([await accountOf(world), await client.get(secrets, world.ref('next'))]).to.deep.equal([
          undefined,
          undefined,
        ]),
      );
    },
  );
});
