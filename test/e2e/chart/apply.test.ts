import { expect } from 'chai';
import { API_VERSION } from '../../../src/api/names.ts';
import { names } from '../../support/cloud-names.ts';
import { PATIENCE_MS } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC } from '../../support/world.ts';
import { kubectl, read, withEmptyCluster } from './release.ts';

const AS_GIT = ['--server-side', '--field-manager=git'];

describe('server-side apply', () => {
  scenario(
    'finds no difference the second time, and Git alone owns each spec',
    { account: false },
    async (world) => {
      const { cluster, cloud, namespace } = world;
      const object = (kind: string, name: string, spec: object) => ({
        apiVersion: API_VERSION,
        kind,
        metadata: { name },
        spec,
      });
      const items = [
        {
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { name: 'cloud' },
          data: { 'clouds.yaml': btoa(cloud.secret['clouds.yaml']) },
        },
        object('CloudAccount', 'default', {
          ...cloud.account,
          credentials: { secretRef: { name: 'cloud' } },
        }),
        object('ComputeInstance', 'basic', BASIC),
        object('ComputeInstance', 'rich', {
          ...BASIC,
          networkInterfaces: [{ network: names.network, publicIP: {} }],
          dataDisks: [{ name: 'data', sizeGiB: 1, deleteWithInstance: true }],
          securityGroups: [names.groupA],
          tags: ['web', 'blue'],
          metadata: { team: 'ops' },
          powerState: 'Stopped',
        }),
      ];
      const run = (verb: string) =>
        kubectl(cluster, [verb, ...AS_GIT, '-n', namespace, '-f', '-'], {
          apiVersion: 'v1',
          kind: 'List',
          items,
        });
      const stored = async () => (await read(cluster, 'drover', '-n', namespace)).items;

      await run('apply');
      await Promise.all([world.ready('basic'), world.ready('rich')]);
      expect(await run('diff')).to.equal('');
      const writes = world.writes();
      await run('apply');
      await Promise.all([world.expectQuiet('basic'), world.expectQuiet('rich')]);
      expect(world.writes()).to.deep.equal(writes);

      const objects = await stored();
      expect(objects).to.have.length(3);
      for (const { metadata, spec } of objects) {
        const ownersOf = (field: string) =>
          metadata.managedFields.filter(({ fieldsV1 }) => fieldsV1[field]).map(({ manager }) => manager);
        expect(ownersOf('f:spec')).to.deep.equal(['git']);
        expect(ownersOf('f:status')).to.deep.equal(['drover']);
        expect(spec).to.deep.equal(items.find((item) => item.metadata.name === metadata.name).spec);
        expect(metadata.generation).to.equal(1);
      }
    },
  );

  it('finds no difference the second time in the manifests of Drover itself', () =>
    withEmptyCluster(async (cluster) => {
      await kubectl(cluster, ['apply', ...AS_GIT, '-f', 'deploy/install.yaml']);
      await kubectl(cluster, ['wait', '--for=condition=Established', 'crd', '--all']);
      expect(await kubectl(cluster, ['diff', ...AS_GIT, '-f', 'deploy/install.yaml'])).to.equal('');
    })).timeout(2 * PATIENCE_MS);
});
