import { expect } from 'chai';
import { spawnSync } from 'node:child_process';
import { crdName, fieldsMissingFrom } from '../../../src/api/crd.ts';
import { instanceKind, KINDS } from '../../../src/api/kinds.ts';
import { customResourceDefinitions } from '../../../src/kube/resources.ts';
import { until } from '../../support/kube.ts';
import { vm } from '../../support/specs.ts';
import { clusterWithCrds, nodesOf, resourceOf } from '../../support/crds.ts';

describe('the CRDs', () => {
  let cluster;
  before(async () => (cluster = await clusterWithCrds()));

  async function installed(kind) {
    const { spec } = await cluster.client.get(customResourceDefinitions, { name: crdName(kind) });
    return spec.versions[0].schema.openAPIV3Schema.properties;
  }

  it('are not stale, nor is any other generated file', () => {
    const { status, stderr } = spawnSync(
      process.execPath,
      ['--import=tsx', 'scripts/generate.ts', '--check'],
      {
        cwd: new URL('../../..', import.meta.url),
        encoding: 'utf8',
      },
    );
    expect(status, stderr).to.equal(0);
  });

  for (const kind of KINDS) {
    it(`describe every field of a ${kind.kind}, and default only its status`, async () => {
      const { spec, status } = await installed(kind);
      const nodes = [...nodesOf(spec, 'spec'), ...nodesOf(status, 'status')];
      const pathsWhere = (test) => nodes.filter(([, node]) => test(node)).map(([path]) => path);
      expect(pathsWhere((node) => !/\w.*\.$/.test(node.description ?? ''))).to.deep.equal([]);
      expect(pathsWhere((node) => 'default' in node)).to.deep.equal(['status']);
      expect(status.default).to.deep.equal({ observedGeneration: -1 });
    });

    it(`lack no field of a ${kind.kind}`, async () => {
      const { spec, status } = await installed(kind);
      expect(fieldsMissingFrom(spec, kind.spec, 'spec')).to.deep.equal([]);
      expect(fieldsMissingFrom(status, kind.status, 'status')).to.deep.equal([]);
    });
  }

  it('of an older release are found out, in objects, lists and maps', async () => {
    const { spec } = await installed(instanceKind);
    delete spec.properties.bootDisk;
    delete spec.properties.dataDisks.items.properties.openstack.properties.local;
    delete spec.properties.metadata.additionalProperties;
    spec.properties.fromANewerRelease = { type: 'string' };
    expect(fieldsMissingFrom(spec, instanceKind.spec, 'spec')).to.deep.equal([
      'spec.bootDisk',
      'spec.dataDisks.openstack.local',
      'spec.metadata',
    ]);
    expect(fieldsMissingFrom(undefined, instanceKind.status, 'status')).to.deep.equal(['status']);
  });

  it('teach through kubectl explain', async () => {
    // The server publishes its OpenAPI document a moment after it serves a kind.
    const { stdout } = await until(async () => {
      const result = await cluster.kubectl(['explain', 'computeinstance.spec.updatePolicy']);
      return result.code === 0 && result;
    });
    const words = stdout.replaceAll(/\s+/g, ' ');
    for (const { description } of Object.values(instanceKind.spec.properties.updatePolicy.properties)) {
      expect(words).to.include(description);
    }
    expect(words).to.include('enum: Automatic, Approve, Never');
  });

  it('show the status in kubectl get, under the short name', async () => {
    const ref = { namespace: await cluster.newNamespace(), name: 'web' };
    const resource = resourceOf(instanceKind);
    await cluster.client.create(resource, { metadata: ref, spec: vm() });
    const ready = { type: 'Ready', status: 'True', reason: 'UpToDate', message: '' };
    const conditions = [{ ...ready, lastTransitionTime: '2030-01-01T00:00:00Z' }];
    const status = {
      phase: 'Running',
      machineType: 'small',
      image: 'debian',
      address: '192.0.2.1',
      conditions,
    };
    await cluster.client.patch(resource, ref, { status }, { subresource: 'status' });

    const { stdout } = await cluster.kubectl(['get', 'ci', '-n', ref.namespace]);
    expect(stdout).to.match(/^web +Running +True +UpToDate +small +debian +192\.0\.2\.1 +\d+s$/m);
  });
});
