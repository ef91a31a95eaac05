import { readFile } from 'node:fs/promises';
import { expect } from 'chai';
import { CHART, helm, plainManifests } from '../../../scripts/helm.ts';
import { KINDS } from '../../../src/api/kinds.ts';
import { runCommand } from '../../../src/cli/run.ts';
import { EVERYTHING, objectsIn, render } from './release.ts';

const ofKind = (objects, kind: string) => objects.filter((object) => object.kind === kind);

describe('the chart', () => {
  it('passes helm lint, with no values and with everything on', async () => {
    for (const values of [{}, EVERYTHING]) {
      expect(await helm(['lint', '--strict', CHART], values)).to.include('0 chart(s) failed');
    }
  });

  it("has the package's version", async () => {
    const { version } = JSON.parse(await readFile('package.json', 'utf8'));
    const [chart] = objectsIn(await readFile(`${CHART}/Chart.yaml`, 'utf8'));
    expect(chart).to.include({ version, appVersion: version });
  });

  it('gives deploy/install.yaml', async () => {
    const isCurrent = (await readFile('deploy/install.yaml', 'utf8')) === (await plainManifests());
    expect(isCurrent, 'deploy/install.yaml is stale: run npm run generate').to.equal(true);
  });

  const badValues: [path: string, values: object][] = [
    ['clusterID', { clusterID: 'prod' }],
    ['clusterId', { clusterId: 'Prod Cluster' }],
    ['watchNamespace', { watchNamespace: 'a,b' }],
    ['replicas', { replicas: -1 }],
    ['leaseSeconds', { leaseSeconds: 1 }],
    ['logLevel', { logLevel: 'verbose' }],
    ['shards', { shards: ['eu', 'eu'] }],
    ['shards.0', { shards: ['EU'] }],
    ['image.repository', { image: { repository: 'drover:1.0' } }],
    ['image.digest', { image: { digest: 'latest' } }],
    ['proxy.https', { proxy: { https: 'proxy:3128' } }],
    ['allowedEndpoints.0', { allowedEndpoints: ['https://cloud.example.com'] }],
    ['alerts.enabled', { alerts: { enabled: 'yes' } }],
  ];
  for (const [path, values] of badValues) {
    it(`refuses ${JSON.stringify(values)}`, async () => {
      const complaint = await render(values).then(
        () => 'It was accepted.',
        ({ stderr }) => stderr,
      );
      expect(complaint).to.include('schema').and.to.match(new RegExp(path));
    });
  }

  it('gives each shard a Deployment whose arguments drover run takes', async () => {
    const deployments = ofKind(await render(EVERYTHING), 'Deployment');
    expect(deployments.map(({ metadata }) => metadata.name)).to.deep.equal(['drover', 'drover-eu']);
    for (const [index, { spec }] of deployments.entries()) {
      const [{ args, ports }] = spec.template.spec.containers;
      const command = runCommand()
        .exitOverride()
        .action(() => {});
      const options = command.parse(args.slice(1), { from: 'user' }).opts();
      expect(options.shard).to.equal([undefined, 'eu'][index]);
      expect(options).to.deep.include({
        // Every address: the kubelet does not probe over loopback.
        listen: { host: undefined, port: ports[0].containerPort },
        leaderElect: true,
        clusterId: 'prod',
        allowedEndpoints: ['*.example.com', '192.0.2.0/24'],
      });
    }
  });

  it("selects each Pod by its own shard's Deployment and budget only, and all by the Service", async () => {
    const objects = await render(EVERYTHING);
    for (const { metadata, spec } of ofKind(objects, 'Deployment')) {
      const selecting = objects.filter((object) => {
        const selector = object.spec?.podSelector ?? object.spec?.selector;
        const wanted = selector && Object.entries(selector.matchLabels ?? selector);
        return wanted?.every(([key, value]) => spec.template.metadata.labels[key] === value);
      });
      expect(selecting.map((object) => `${object.kind}/${object.metadata.name}`)).to.have.members([
        `Deployment/${metadata.name}`,
        `PodDisruptionBudget/${metadata.name}`,
        'Service/drover',
        'ServiceMonitor/drover',
        'NetworkPolicy/drover',
      ]);
    }
  });

  it('passes on the image, the proxy and the extra CA', async () => {
    const pod = ofKind(await render(EVERYTHING), 'Deployment')[0].spec.template.spec;
    const [{ image, env, volumeMounts }] = pod.containers;
    const [{ name, configMap }] = pod.volumes;
    expect(image).to.equal(`registry.example.com:5000/ops/drover@${EVERYTHING.image.digest}`);
    expect(pod).to.deep.include({ imagePullSecrets: [{ name: 'registry' }], priorityClassName: 'high' });
    expect(configMap).to.nested.include({ name: 'trust', 'items[0].key': 'bundle.pem' });
    const { mountPath } = volumeMounts.find((mount) => mount.name === name);
    expect(Object.fromEntries(env.map((each) => [each.name, each.value]))).to.deep.equal({
      HTTPS_PROXY: 'http://proxy.example.com:3128',
      NO_PROXY: '.internal,192.0.2.0/24',
      NODE_EXTRA_CA_CERTS: `${mountPath}/${configMap.items[0].path}`,
      TZ: 'UTC',
    });
  });

  it('mounts a token for workload identity where the operator looks for one', async () => {
    const { workloadIdentity } = EVERYTHING;
    const pod = ofKind(await render({ workloadIdentity }), 'Deployment')[0].spec.template.spec;
    const [{ args, volumeMounts }] = pod.containers;
    const { path, audience } = pod.volumes[0].projected.sources[0].serviceAccountToken;
    const command = runCommand().action(() => {});
    expect(command.parse(args.slice(1), { from: 'user' }).opts()).to.deep.include({
      workloadIdentityNamespaces: workloadIdentity.namespaces,
      workloadIdentityTokenFile: `${volumeMounts[0].mountPath}/${path}`,
    });
    expect(audience).to.equal(workloadIdentity.audience);
  });

  it('admits nobody when the NetworkPolicy names no peer', async () => {
    const objects = await render({ networkPolicy: { enabled: true, metricsFrom: [] } });
    const [{ spec }] = ofKind(objects, 'NetworkPolicy');
    expect(spec.policyTypes).to.deep.equal(['Ingress']);
    expect(spec).not.to.have.property('ingress');
  });

  it('tells Argo CD neither to prune nor to delete the CRDs', async () => {
    const options = ofKind(await render(), 'CustomResourceDefinition').map(
      ({ metadata }) => metadata.annotations['argocd.argoproj.io/sync-options'],
    );
    expect(options).to.deep.equal(KINDS.map(() => 'Prune=false,Delete=false'));
  });

  it("renders with the example Application's values, once they are filled in", async () => {
    const text = await readFile('deploy/argocd/operator-application.yaml', 'utf8');
    const [{ source, destination }] = objectsIn(text.replaceAll(/YOUR_\w+/g, 'mine')).map(({ spec }) => spec);
    const rendered = await helm(
      ['template', source.path, '-n', destination.namespace],
      source.helm.valuesObject,
    );
    expect(rendered).to.include('--cluster-id=mine').and.to.include('image: "mine:');
  });
});
