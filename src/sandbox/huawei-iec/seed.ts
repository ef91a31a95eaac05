/** What an account has before its first server. The ids are the same at every start, so that a manifest can hold them. */
const id = (kind: number, serial: number) =>
  `${String(kind).repeat(8)}-0000-4000-8000-${String(serial).padStart(12, '0')}`;

const site = (serial: number, name: string, city: string, operators: string[]) => ({
  id: id(1, serial),
  name,
  city,
  status: 'Normal',
  pools: operators.flatMap((operator) => [
    { pool_id: `${name}-${operator}-v6`, ip_version: '6', operator: { name: operator } },
    { pool_id: `${name}-${operator}`, ip_version: '4', operator: { name: operator } },
  ]),
});

export const SITES = {
  hangzhou: site(1, 'east-hangzhou', 'hangzhou', ['chinatelecom', 'chinamobile']),
  wuhan: site(2, 'central-wuhan', 'wuhan', ['chinatelecom']),
};

export const VPCS = {
  edge: { id: id(2, 1), name: 'edge', mode: 'CUSTOMER' },
  other: { id: id(2, 2), name: 'other', mode: 'CUSTOMER' },
  system: { id: id(2, 3), name: 'system', mode: 'SYSTEM' },
};

const subnet = (serial: number, name: string, vpc: { id: string }, place: { id: string }) => ({
  id: id(3, serial),
  name,
  cidr: `10.0.${serial}.0/24`,
  status: 'ACTIVE',
  vpc_id: vpc.id,
  site_id: place.id,
  neutron_network_id: id(3, serial),
  neutron_subnet_id: id(4, serial),
});

export const SUBNETS = {
  front: subnet(1, 'hangzhou-front', VPCS.edge, SITES.hangzhou),
  back: subnet(2, 'hangzhou-back', VPCS.edge, SITES.hangzhou),
  wuhan: subnet(3, 'wuhan-front', VPCS.edge, SITES.wuhan),
  other: subnet(4, 'hangzhou-other', VPCS.other, SITES.hangzhou),
  system: subnet(5, 'hangzhou-system', VPCS.system, SITES.hangzhou),
};

export const GROUPS = {
  default: { id: id(5, 1), name: 'default' },
  web: { id: id(5, 2), name: 'web' },
  ssh: { id: id(5, 3), name: 'ssh' },
};

const flavor = (name: string, vcpus: number, sites = Object.values(SITES)) => ({
  id: name,
  name,
  vcpus: String(vcpus),
  ram: vcpus * 2048,
  siteIds: sites.map((each) => each.id),
});

export const FLAVORS = [
  flavor('c6.large.2', 2),
  flavor('c6.xlarge.2', 4),
  flavor('c6.2xlarge.2', 8),
  flavor('pi2.2xlarge.4', 8, [SITES.wuhan]),
];

const image = (serial: number, name: string, min_disk: number) => ({
  id: id(6, serial),
  name,
  status: 'active',
  min_disk,
});

export const IMAGES = [image(1, 'debian-12', 40), image(2, 'debian-13', 40), image(3, 'Big Linux (1)', 60)];

/** An image has a further id in each edge region. Here each site is a region. */
export const copyOf = (original: { id: string }, place: { id: string }) =>
  original.id.replace('-0000-', `-${place.id.slice(-4)}-`);

export const VOLUME_TYPES = ['SAS', 'GPSSD'];

export const KEY_PAIRS = ['ops', 'spare'];

export type Site = ReturnType<typeof site>;
export type Subnet = ReturnType<typeof subnet>;
export type Flavor = ReturnType<typeof flavor>;
export type Image = ReturnType<typeof image> & { __imagetype?: 'private'; created_at?: string };
