/** Looks up what a manifest may name. */
import { Miss, type Lookup } from '../../plan/lookup.ts';
import { ambiguous, notFound, pick, type NameCache, type Named } from '../shared/names.ts';
import { listFloatingIps, listPorts, readPort, type FloatingIp, type Port } from './ports.ts';
import { path, type OpenStackClient, type Query, type Service } from './session/client.ts';

export interface Flavor extends Named {
  vcpus: number;
  ram: number;
  disk: number;
  'OS-FLV-EXT-DATA:ephemeral'?: number;
  /** In MiB; "" for none before microversion 2.75. */
  swap?: number | '';
}

export interface Image extends Named {
  status: string;
  min_disk?: number;
  min_ram?: number;
}

export interface Network extends Named {
  tenant_id?: string;
  shared?: boolean;
  admin_state_up?: boolean;
  'router:external'?: boolean;
  port_security_enabled?: boolean;
}

export interface Subnet extends Named {
  network_id: string;
  cidr: string;
  ipv6_address_mode?: string | null;
}

export interface Snapshot {
  id: string;
  size: number;
}

export const isUuid = (text: string) => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);

export class Directory {
  readonly #api: OpenStackClient;
  readonly #cache: NameCache;

  constructor(api: OpenStackClient, cache: NameCache) {
    this.#api = api;
    this.#cache = cache;
  }

  flavor(text: string): Promise<Lookup<Flavor>> {
    return this.#pick('flavor', text, () => this.#api.list<Flavor>('compute', '/flavors/detail', 'flavors'));
  }

  /** Hidden and community images are not listed, so only their id finds them. */
  async image(text: string): Promise<Lookup<Image>> {
    const byId = isUuid(text) ? await this.imageById(text) : undefined;
    if (byId) return byId;
    const list = (query: Query) =>
      this.#api.list<Image>('image', '/images', 'images', {
        query: { ...query, status: 'active', limit: 1000 },
        map: ({ id, name, status, min_disk, min_ram }) => ({ id, name, status, min_disk, min_ram }),
      });
    const image = await this.#pick('image', text, () => list({ name: `eq:${text}` }), `image named ${text}`);
    if (!(image instanceof Miss) || image.reason !== 'ReferenceNotFound') return image;
    return notFound('active image', text, await this.#cache.get('all images', () => list({})));
  }

  imageById(id: string): Promise<Image | undefined> {
    return this.#cache.get(`image ${id}`, () => this.#api.find<Image>('image', path`/images/${id}`));
  }

  keyPair(name: string): Promise<Lookup<Named>> {
    const map = ({ keypair }: { keypair: { name: string } }) => ({ id: keypair.name, name: keypair.name });
    return this.#pick('key pair', name, () => this.#api.list('compute', '/os-keypairs', 'keypairs', { map }));
  }

  zone(name: string): Promise<Lookup<Named>> {
    return this.#pick('zone', name, () => this.#zones('compute'));
  }

  /** Many clouds attach a volume only within its zone, and many others have but one zone for all volumes. */
  async hasVolumeZone(name: string): Promise<boolean> {
    const zones = await this.#cache.get('volume zones', () => this.#zones('volume'));
    return zones.some((zone) => zone.name === name);
  }

  async serverGroup(id: string): Promise<Lookup<object>> {
    return (
      (await this.#api.find<object>('compute', path`/os-server-groups/${id}`)) ?? notFound('server group', id)
    );
  }

  networks(): Promise<Network[]> {
    return this.#cache.get('network', () => this.#neutron<Network>('networks'));
  }

  network(text: string): Promise<Lookup<Network>> {
    return this.#pick('network', text, () => this.#neutron<Network>('networks'));
  }

  /** Without a name: the only one there is. */
  async pool(text: string | undefined): Promise<Lookup<Network>> {
    const pools = (await this.networks()).filter((network) => network['router:external']);
    if (text !== undefined) return pick('external network', text, pools);
    const names = pools.map(({ name }) => name);
    if (pools.length > 1) return ambiguous('the cloud has several external networks, so set pool', names);
    return (
      pools[0] ??
      new Miss('Unsupported', 'the cloud has no external network to take an address from. Remove it.')
    );
  }

  subnets(): Promise<Subnet[]> {
    return this.#cache.get('subnet', () => this.#neutron<Subnet>('subnets'));
  }

  async subnet(text: string, networkId: string | undefined): Promise<Lookup<Subnet>> {
    const choose = (subnets: Subnet[]) =>
      pick(
        networkId === undefined ? 'subnet' : "network's subnet",
        text,
        subnets.filter((subnet) => subnet.network_id === (networkId ?? subnet.network_id)),
      );
    const isGood = (subnets: Subnet[]) => !(choose(subnets) instanceof Miss);
    return choose(await this.#cache.get('subnet', () => this.#neutron<Subnet>('subnets'), isGood));
  }

  securityGroups(): Promise<Named[]> {
    return this.#cache.get('security group', () => this.#securityGroups());
  }

  securityGroup(text: string): Promise<Lookup<Named>> {
    return this.#pick('security group', text, () => this.#securityGroups());
  }

  async port(text: string): Promise<Lookup<Port>> {
    const byId = isUuid(text) ? await readPort(this.#api, text) : undefined;
    return byId ?? pick('port', text, await listPorts(this.#api, { name: text }));
  }

  async floatingIp(address: string): Promise<Lookup<FloatingIp>> {
    const [held] = await listFloatingIps(this.#api, { floating_ip_address: address });
    const advice = 'Allocate it first, or leave address out to get any.';
    return (
      held ?? new Miss('ReferenceNotFound', `the project holds no floating address ${address}. ${advice}`)
    );
  }

  volumeType(text: string): Promise<Lookup<Named>> {
    return this.#pick('volume type', text, () => this.#api.list<Named>('volume', '/types', 'volume_types'));
  }

  async snapshot(id: string): Promise<Lookup<Snapshot>> {
    const reply = await this.#api.find<{ snapshot: Snapshot }>('volume', path`/snapshots/${id}`);
    return reply?.snapshot ?? notFound('volume snapshot', id);
  }

  async #pick<T extends Named>(
    kind: string,
    text: string,
    load: () => Promise<T[]>,
    key = kind,
  ): Promise<Lookup<T>> {
    const isGood = (items: T[]) => !(pick(kind, text, items) instanceof Miss);
    return pick(kind, text, await this.#cache.get(key, load, isGood));
  }

  #neutron<T>(key: string): Promise<T[]> {
    return this.#api.list<T>('network', `/${key}`, key);
  }

  /** An admin sees every project's groups, and each project has one called `default`. Our own win. */
  async #securityGroups(): Promise<Named[]> {
    const { projectId } = await this.#api.identity();
    const query = { fields: ['id', 'name', 'tenant_id'] };
    const groups = await this.#api.list<Named & { tenant_id: string }>(
      'network',
      '/security-groups',
      'security_groups',
      { query },
    );
    const ownNames = new Set(groups.filter((group) => group.tenant_id === projectId).map(({ name }) => name));
    return groups.filter((group) => group.tenant_id === projectId || !ownNames.has(group.name));
  }

  #zones(service: Service): Promise<Named[]> {
    const map = ({ zoneName }: { zoneName: string }) => ({ id: zoneName, name: zoneName });
    return this.#api.list(service, '/os-availability-zone', 'availabilityZoneInfo', { map });
  }
}
