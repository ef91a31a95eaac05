import { generateKeyPairSync } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import type { GceSimulator } from '../../../../src/sandbox/gce/simulator.ts';
import { accountOf, accountReason } from '../../../support/accounts.ts';
import { created } from '../../../support/instances.ts';
import { eventually } from '../../../support/eventually.ts';
import { expectWrites, gceScenario, walk, type GceWorld } from './support.ts';

const WITHOUT_ACCOUNT = { account: false, operator: false } as const;

/** Each gets a Secret and an account of its own, so that no verdict can be that of the one before. */
async function applyKey(world: GceWorld, name: string, file: string | Buffer, overrides = {}) {
  await world.applySecret(name, { 'key.json': file });
  await world.applyAccount(name, { credentials: { secretRef: { name } }, ...overrides });
}

/** Every address is the simulator's, so that nothing can fall back to one of Google's. */
function identityAccount({ cloud }: GceWorld, { endpoints, url }: GceSimulator, workloadIdentity: object) {
  return {
    project: 'demo',
    credentials: { workloadIdentity },
    endpoints: {
      ...cloud.account.endpoints,
      federation: endpoints.sts,
      impersonation: `${url}/v1`,
      metadata: endpoints.metadataToken,
    },
  };
}

async function startWithPodToken(world: GceWorld, token: string) {
  const tokenFile = join(world.cluster.dir, `${world.namespace}.token`);
  await writeFile(tokenFile, `${token}\n`);
  world.secrets.push(token);
  world.startOperator({ workloadIdentity: { namespaces: [world.namespace], tokenFile } });
  return tokenFile;
}

describe('GCE: a service account key', () => {
  gceScenario(
    'logs in once, again when its token is revoked, and never leads a VM to another project',
    async (world, simulator) => {
      const logins = () => simulator.requests.count({ service: 'oauth' });
      await created(world);
      expect((await accountOf(world)).status.project).to.equal('demo');
      // The other is the test's own.
      expect(logins()).to.equal(2);

      await world.applySecret('cloud', world.cloud.otherSecret());
      await world.reason('web', 'AccountChanged', 'project other');
      await world.applySecret('cloud', world.cloud.secret);
      await world.ready('web');

      const before = logins();
      simulator.revokeTokens('other');
      await walk(world, [[{ labels: { a: 'b' } }, ['setLabels']]]);
      expect(logins()).to.equal(before);
      world.cloud.faults.answer(world.cloud.calls.label, { status: 401 });
      await walk(world, [[{ labels: { a: 'c' } }, ['setLabels', 'setLabels']]]);
      expect(logins()).to.equal(before + 1);
    },
  );

  gceScenario(
    'is read as people save it, for the project that the account names',
    { account: false },
    async (world, simulator) => {
      const file = simulator.keyFile();
      await applyKey(world, 'windows', `\uFEFF${file.replaceAll('\n', '\r\n')}\r\n`);
      await accountReason(world, 'Connected', '', 'windows');

      // Its token_uri would be the tenant's choice of where the operator sends requests.
      await applyKey(
        world,
        'default',
        JSON.stringify({ ...JSON.parse(file), token_uri: `${simulator.url}/elsewhere` }),
        { project: 'other' },
      );
      await accountReason(world, 'InvalidCredentials', "permission for 'projects/other'");
      simulator.share('other', 'demo');
      await created(world);
      expect(simulator.instances('other')).to.have.length(1);
      expect(simulator.requests.list().map(({ url }) => url)).not.to.include('/elsewhere');
      await world.delete('web');
      await world.gone('web');
      expect(simulator.instances('other')).to.deep.equal([]);
    },
  );

  gceScenario(
    'that is no good is named for what is wrong with it, and never quoted',
    { account: false },
    async (world, simulator) => {
      const file = simulator.keyFile();
      const key = JSON.parse(file);
      const changed = (fields: object) => JSON.stringify({ ...key, ...fields });
      const stranger = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
        type: 'pkcs8',
        format: 'pem',
      });
      world.secrets.push('a-refresh-token');
      const cases: [string, string][] = [
        [
          JSON.stringify({ type: 'authorized_user', refresh_token: 'a-refresh-token' }),
          "a user's gcloud login",
        ],
        [
          JSON.stringify({ type: 'external_account', credential_source: { file: 'token' } }),
          'is a federation config',
        ],
        [
          JSON.stringify({ id: 'x', service_account_id: 'y', private_key: key.private_key }),
          'has no "type": "service_account"',
        ],
        [key.private_key, 'is not a JSON key file'],
        ['', 'is empty'],
        [file.slice(0, 900), 'is cut short'],
        [Buffer.from(file).toString('base64'), 'is still base64-encoded'],
        [changed({ private_key: key.private_key.replace(/\n.*\n/, '\n') }), 'has a damaged "private_key"'],
        [changed({ client_email: undefined }), 'has no "client_email"'],
        [changed({ project_id: 'demo/../other' }), 'that no project can have'],
        [changed({ private_key: stranger }), 'Invalid JWT Signature'],
        [changed({ client_email: 'gone@demo.iam.gserviceaccount.com' }), 'account not found'],
      ];
      await Promise.all(cases.map(([text], index) => applyKey(world, `bad-${index}`, text)));
      for (const [index, [, words]] of cases.entries()) {
        const message = await accountReason(world, 'InvalidCredentials', words, `bad-${index}`);
        for (const secret of world.secrets) expect(message).not.to.include(secret);
      }

      const { endpoints } = world.cloud.account;
      await applyKey(world, 'no-version', file, { endpoints: { ...endpoints, compute: simulator.url } });
      await accountReason(world, 'EndpointRefused', 'must end in /v1', 'no-version');
      await applyKey(world, 'foreign', file, { endpoints: { ...endpoints, volume: simulator.url } });
      await accountReason(world, 'EndpointRefused', 'GCE has no such service', 'foreign');
    },
  );
});

describe('GCE: workload identity', () => {
  gceScenario(
    "by federation trades the Pod's token, read afresh for each login",
    WITHOUT_ACCOUNT,
    async (world, simulator) => {
      const { audience } = simulator.federation();
      const tokenFile = await startWithPodToken(world, simulator.subjectToken());
      await world.applyAccount(
        'default',
        identityAccount(world, simulator, { source: 'Federation', audience }),
      );
      await created(world);
      expect(simulator.requests.count({ service: 'iamcredentials' })).to.equal(0);

      const rotated = simulator.subjectToken();
      await writeFile(tokenFile, rotated);
      world.cloud.faults.answer(world.cloud.calls.list, { status: 401 });
      await eventually(() =>
        expect(JSON.stringify(simulator.requests.list({ service: 'sts' }).at(-1)!.body)).to.include(rotated),
      );
      await walk(world, [[{ labels: { a: 'b' } }, ['setLabels']]]);
    },
  );

  gceScenario(
    'by federation can act as a service account',
    { ...WITHOUT_ACCOUNT, simulator: { federatedAccess: false } },
    async (world, simulator) => {
      const { audience, serviceAccount } = simulator.federation();
      await startWithPodToken(world, simulator.subjectToken());
      const apply = (name: string, identity: object, more = {}) =>
        world.applyAccount(name, {
          ...identityAccount(world, simulator, { source: 'Federation', ...identity }),
          ...more,
        });
      await apply('default', { audience, serviceAccount });
      await created(world);

      const cases: [object, string, object?][] = [
        [{ audience }, "Required 'compute.projects.get' permission"],
        [{}, 'audience is needed on GCE'],
        [{ audience: `${audience}-2` }, '"audience" parameters is invalid'],
        [{ audience, serviceAccount: '../x' }, 'e-mail address'],
        [{ audience, serviceAccount: 'app@demo.iam.gserviceaccount.com' }, 'getAccessToken'],
        [{ audience }, 'spec.project is needed', { project: undefined }],
      ];
      for (const [index, [identity, words, more]] of cases.entries()) {
        await apply(`bad-${index}`, identity, more);
        await accountReason(world, 'InvalidCredentials', words, `bad-${index}`);
      }
    },
  );

  gceScenario(
    "on GKE asks the metadata server, and only with the operator's leave",
    WITHOUT_ACCOUNT,
    async (world, simulator) => {
      await world.applyAccount('default', identityAccount(world, simulator, { source: 'MetadataServer' }));
      world.startOperator();
      await accountReason(world, 'InvalidCredentials', '--workload-identity-namespaces');
      expect(simulator.requests.count({ service: 'metadata' })).to.equal(0);
      expectWrites(world, []);

      await world.stopOperator();
      world.startOperator({ workloadIdentity: { namespaces: [world.namespace], tokenFile: '' } });
      await created(world);
      expect(simulator.requests.count({ service: 'metadata' })).to.equal(1);
    },
  );
});
