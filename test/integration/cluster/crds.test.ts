import { expect } from 'chai';
import { crdName } from '../../../src/api/crd.ts';
import { instanceKind, KINDS } from '../../../src/api/kinds.ts';
import { secrets, customResourceDefinitions } from '../../../src/kube/resources.ts';
import { installCrds } from '../../../src/sandbox/control-plane/crds.ts';
import { shippedCrd } from '../../support/crds.ts';
import { created, expectCalls, expectOnlyVm } from '../../support/instances.ts';
import { startCluster } from '../../support/cluster.ts';
import { eventually, PATIENCE_MS } from '../../support/eventually.ts';
import { BASIC, World } from '../../support/world.ts';

/** These change what all namespaces share, so they have a cluster of their own and run one by one. */
describe('the CRDs', function () {
  this.timeout(4 * PATIENCE_MS);
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  let world: World;

  before(async () => {
    cluster = await startCluster({ controllerManager: false });
  });
  after(() => cluster?.stop());

  const install = async () => installCrds(cluster.client, await Promise.all(KINDS.map(shippedCrd)));

  beforeEach(async () => {
    await install();
    world = await World.start({ cluster, simulator: {} });
  });
  afterEach(function () {
    return world.close(this.currentTest?.state === 'passed');
  });

  /** Resolves once the API server drops that field of the status. */
  async function installWithout(field: string) {
    const crd = await shippedCrd(instanceKind);
    delete crd.spec.versions[0].schema.openAPIV3Schema.properties.status.properties[field];
    await installCrds(cluster.client, [crd]);
    const patch = JSON.stringify({ status: { [field]: { unknown: 'x' } } });
    const dryRun = ['patch', 'ci', 'web', '-n', world.namespace, '--subresource=status', '--type=merge'];
    await eventually(async () => {
      const { stderr } = await cluster.kubectl([...dryRun, '--dry-run=server', '-p', patch]);
      expect(stderr).to.include(`unknown field "status.${field}"`);
    });
  }

  it('if older than the operator, stop all changes until they are applied', async () => {
    await world.apply('doomed', BASIC);
    await world.ready('doomed');
    const { id } = await created(world, { userData: { value: 'x' }, updatePolicy: { rebuild: 'Automatic' } });
    await installWithout('applied');
    world.clock.skip(60_000);
    world.expectedErrors = /older than the operator/;
    await world.reason('web', 'CrdOutdated', 'it lacks status.applied');

    await world.edit('web', { powerState: 'Stopped' });
    await world.delete('doomed');
    await world.apply('new', BASIC);
    for (const name of ['web', 'doomed', 'new']) await world.reason(name, 'CrdOutdated');
    expectCalls(world);
    await world.delete('new');

    // The record has been pruned meanwhile, which must not make the user data look edited.
    await install();
    await world.gone('doomed');
    await world.ready('web');
    expect(world.cloud.requests.count(world.cloud.calls.rebuild)).to.equal(0);
    await expectOnlyVm(world, { id, power: 'Stopped' });
  });

  it('stop a call that could not be recorded, even before the next look at them', async () => {
    await created(world);
    world.expectedErrors = /older than the operator|did not store the whole status/;
    await installWithout('operation');
    await world.edit('web', { powerState: 'Stopped' });
    await world.reason('web', 'CrdOutdated', 'status.operation');
    expectCalls(world);

    await install();
    await world.ready('web');
    await expectOnlyVm(world, { power: 'Stopped' });
  });

  it('when deleted, orphan the VMs, which the same manifests find again', async () => {
    const { id } = await created(world, { deletionProtection: true });
    await world.apply('plain', BASIC);
    const plain = await world.ready('plain');
    world.cloud.requests.clear();
    world.expectedErrors = /is not installed|Is the CustomResourceDefinition installed/;

    const names = KINDS.map((kind) => ({ name: crdName(kind) }));
    await Promise.all(names.map((ref) => cluster.client.delete(customResourceDefinitions, ref)));
    await eventually(async () => {
      for (const ref of names)
        expect(await cluster.client.get(customResourceDefinitions, ref)).to.equal(undefined);
      expect((await cluster.client.get(secrets, world.ref('cloud')))!.metadata.finalizers).to.equal(
        undefined,
      );
    });
    expectCalls(world);
    expect((await world.cloud.vms()).map((vm) => vm.id)).to.have.members([id, plain.id]);

    await install();
    await world.applyAccount('default');
    for (const name of ['web', 'plain']) await world.apply(name, BASIC);
    expect(await world.ready('web')).to.include({ id });
    expect(await world.ready('plain')).to.include({ id: plain.id });
    expectCalls(world);
  });
});
