import { readFile } from 'node:fs/promises';
import { expect } from 'chai';
import { parse } from 'yaml';
import { startOpenStack, type OpenStackOptions } from '../../src/sandbox/openstack/simulator.ts';
import { logIn, type Json } from '../simulator/member.ts';
import { isRealCloud } from './cloud-names.ts';
import { eventually } from './eventually.ts';
import { startGateway } from './gateway.ts';

const POWER = {
  ACTIVE: 'Running',
  SHUTOFF: 'Stopped',
  SHELVED: 'Shelved',
  SHELVED_OFFLOADED: 'Shelved',
  SUSPENDED: 'Suspended',
  PAUSED: 'Paused',
  ERROR: 'Error',
};
const POWER_ACTIONS = {
  stop: 'os-stop',
  start: 'os-start',
  shelve: 'shelve',
  suspend: 'suspend',
  pause: 'pause',
};

/** In the order in which they can be deleted. */
const COLLECTIONS = {
  servers: { service: 'nova', list: '/servers/detail' },
  floatingips: { service: 'neutron', list: '/floatingips' },
  ports: { service: 'neutron', list: '/ports' },
  snapshots: { service: 'cinder', list: '/snapshots/detail' },
  volumes: { service: 'cinder', list: '/volumes/detail' },
};

export type Collection = keyof typeof COLLECTIONS;

export async function realLogin() {
  const { OS_CLIENT_CONFIG_FILE: file, OS_CLOUD: name } = process.env;
  if (!file || !name) throw new Error('Set OS_CLIENT_CONFIG_FILE and OS_CLOUD to name the cloud to test on.');
  return { cloudsYaml: await readFile(file, 'utf8'), name };
}

/** All that the project holds and that a test could leak, as "collection/id". */
export async function holdingsOf(member): Promise<Map<string, Json>> {
  const lists = Object.entries(COLLECTIONS).map(async ([collection, { service, list }]) =>
    (await member[service].read(list))[collection].map((item) => [`${collection}/${item.id}`, item]),
  );
  return new Map(
    (await Promise.all(lists)).flat().filter(([, item]) => !item.device_owner?.startsWith('network:')),
  );
}

/**
 * An OpenStack for one test: a simulator of its own, or the real cloud that all tests share. The first half
 * is all that the conformance suite asks of a cloud.
 */
export async function openTestCloud(namespace: string, options?: OpenStackOptions) {
  const simulator = isRealCloud && !options ? undefined : await startOpenStack(options);
  const login = simulator ? { cloudsYaml: simulator.cloudsYaml(), name: 'sandbox' } : await realLogin();
  const member = await logIn(login.cloudsYaml, login.name);
  const { nova, neutron, glance, cinder } = member;
  const gateway = await startGateway({
    compute: nova.url,
    network: neutron.url,
    image: glance.url,
    volume: cinder.url,
  });
  const before = simulator && (await holdingsOf(member));
  const kept = new Set<string>();
  const act = async (id: string, body: object) => {
    const answer = await nova.post(`/servers/${id}/action`, body);
    expect(answer.status, JSON.stringify(answer.body)).to.be.within(200, 204);
  };

  const cloud = {
    account: { provider: 'OpenStack', openstack: { cloud: login.name }, endpoints: gateway.endpoints },
    secret: { 'clouds.yaml': login.cloudsYaml },
    password: parse(login.cloudsYaml).clouds[login.name].auth.password as string | undefined,
    /** The operator's requests, logins apart. */
    requests: gateway.requests,
    faults: gateway.faults,
    calls: {
      write: { method: /POST|PUT|PATCH|DELETE/ },
      list: { service: 'compute', method: 'GET', path: '/servers/detail' },
      create: { service: 'compute', method: 'POST', path: '/servers' },
      delete: { service: 'compute', method: 'DELETE', path: /^\/servers\/[^/]+$/ },
      stop: { bodyKey: 'os-stop' },
      resize: { bodyKey: 'resize' },
      finishResize: { bodyKey: 'confirmResize' },
      rebuild: { bodyKey: 'rebuild' },
    },

    /** The VMs that carry this test's marker, as the cloud itself shows them. */
    async vms() {
      const { servers } = await nova.read('/servers/detail');
      const marked = servers.filter(({ metadata }) => metadata?.['drover-namespace'] === namespace);
      return marked.map((server) => ({
        id: server.id as string,
        name: server.name as string,
        power: (server['OS-EXT-STS:task_state'] ? undefined : POWER[server.status]) ?? 'Busy',
        machineType: server.flavor.original_name as string,
        imageId: server.image?.id as string | undefined,
      }));
    },
    imageId: async (name: string): Promise<string> =>
      (await glance.read(`/images?name=${name}`)).images[0].id,
    changePower: (id: string, verb: keyof typeof POWER_ACTIONS) => act(id, { [POWER_ACTIONS[verb]]: null }),
    deleteVm: (id: string) => cloud.remove('servers', id),

    // OpenStack's own.
    ...member,
    /** Undefined on a real cloud. */
    simulator,
    act,
    server: async (id: string) => (await nova.read(`/servers/${id}`)).server,
    /** Waits until the server rests in this state. */
    restingIn: (id: string, status: string) =>
      eventually(async () => {
        const server = await cloud.server(id);
        expect([server.status, server['OS-EXT-STS:task_state']]).to.deep.equal([status, null]);
        return server;
      }),
    /** Says that the test means this to outlive its objects. It is deleted afterwards. */
    keep(collection: Collection, id: string) {
      kept.add(`${collection}/${id}`);
      return id;
    },
    async remove(collection: Collection, id: string) {
      const api = member[COLLECTIONS[collection].service];
      await eventually(async () => {
        const { status } = await api.get(`/${collection}/${id}`);
        if (status !== 404 && collection === 'servers')
          await nova.post(`/servers/${id}/action`, { unlock: null });
        if (status !== 404) await api.delete(`/${collection}/${id}`);
        if (status !== 404 && simulator && collection === 'servers')
          await nova.post(`/servers/${id}/action`, { forceDelete: null });
        expect(status, `${collection}/${id}`).to.equal(404);
      });
    },

    /** Deletes all that the test left, and gives what it had not meant to leave. */
    async close(): Promise<string[]> {
      try {
        const all = await holdingsOf(member);
        const isMarked = ({ metadata, description }) =>
          metadata?.['drover-namespace'] === namespace ||
          description?.includes(`drover-cluster=${namespace}`);
        const isOurs = (key: string) => kept.has(key) || (before ? !before.has(key) : isMarked(all.get(key)));
        const ours = [...all.keys()].filter(isOurs);
        for (const key of simulator ? [] : ours)
          await cloud.remove(...(key.split('/') as [Collection, string]));
        return ours.filter((key) => !kept.has(key) && !kept.has(`servers/${all.get(key).device_id}`));
      } finally {
        gateway.close();
        await simulator?.close();
      }
    },
  };
  return cloud;
}

export type TestCloud = Awaited<ReturnType<typeof openTestCloud>>;
