import { expect } from 'chai';
import { connect } from '../../../src/kube/client.ts';
import { configMaps, namespaces, secrets } from '../../../src/kube/resources.ts';
import { installCrds } from '../../../src/sandbox/control-plane/crds.ts';
import { crdFor, kubeconfigWith, rejection, until } from '../../support/kube.ts';
import { sharedCluster } from '../../support/cluster.ts';

describe('the local control plane', () => {
  let cluster, client, namespace;
  beforeEach(async () => {
    cluster = await sharedCluster();
    client = cluster.client;
    namespace = await cluster.newNamespace();
  });
  const kubectl = (command, options) => cluster.kubectl([...command.split(' '), '-n', namespace], options);

  it('issues service account tokens, and holds them to RBAC', async () => {
    await kubectl('create serviceaccount reader');
    await kubectl('create role reader --verb=list --resource=configmaps');
    await kubectl(`create rolebinding reader --role=reader --serviceaccount=${namespace}:reader`);
    const user = { token: (await kubectl('create token reader')).stdout };
    const reader = await connect({
      kubeconfig: await kubeconfigWith(cluster.controlPlane, cluster.dir, { user }),
    });

    await until(() => reader.list(configMaps, { namespace }).catch(() => false));
    expect(await rejection(reader.list(secrets, { namespace }))).to.include({ status: 403 });
    await reader.close();
  });

  it('collects garbage and finishes deleting a namespace', async function () {
    if (!cluster.controlPlane.hasControllerManager) this.skip();
    const { metadata } = await client.create(configMaps, { metadata: { namespace, name: 'owner' } });
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: metadata.uid }];
    const dependent = await client.create(secrets, {
      metadata: { namespace, name: 'dependent', ownerReferences },
    });
    await client.delete(configMaps, metadata);
    await until(async () => !(await client.get(secrets, dependent.metadata)));

    await client.delete(namespaces, { name: namespace });
    await until(async () => !(await client.get(namespaces, { name: namespace })));
  });

  describe('installCrds', () => {
    const gadgets = { group: 'install.drover.dev', version: 'v1', plural: 'gadgets', kind: 'Gadget' };

    it('returns when kubectl can use the kind, and can be repeated', async () => {
      await installCrds(client, [crdFor(gadgets)]);
      const input = 'apiVersion: install.drover.dev/v1\nkind: Gadget\nmetadata: {name: one}';
      expect(await kubectl('apply -f -', { input })).to.include({ code: 0, stderr: '' });
      await installCrds(client, [crdFor(gadgets)]);
      expect(await client.list(gadgets, { namespace })).to.have.length(1);
    });

    it('says why a CRD cannot be served', async () => {
      await installCrds(client, [crdFor(gadgets)]);
      const clash = await rejection(installCrds(client, [crdFor({ ...gadgets, plural: 'others' })]));
      expect(clash.message).to.include('others.install.drover.dev clashes').and.include('already in use');
      const invalid = await rejection(installCrds(client, [crdFor({ ...gadgets, group: 'nodots' })]));
      expect(invalid.message).to.include('spec.group');
    });
  });
});
