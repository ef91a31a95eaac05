/** Checks that the project has room, so that a VM is not stopped or deleted for a change that cannot be made. */
import type { Obstacle } from '../../../plan/cloud.ts';
import { CloudError } from '../../../plan/errors.ts';
import { ifFound } from '../../shared/failures.ts';
import * as is from '../../shared/schema.ts';
import { LAST_WITH_PERSONALITY } from '../features.ts';
import type { Sources } from '../resolve.ts';
import { path, type OpenStackClient } from '../session/client.ts';

const RESOURCES = {
  instances: {
    service: 'compute',
    unit: 'instances',
    limit: 'maxTotalInstances',
    used: 'totalInstancesUsed',
  },
  cores: { service: 'compute', unit: 'cores', limit: 'maxTotalCores', used: 'totalCoresUsed' },
  ram: { service: 'compute', unit: 'MiB of RAM', limit: 'maxTotalRAMSize', used: 'totalRAMUsed' },
  // These three are for each server.
  metadataKeys: { service: 'compute', unit: "a VM's metadata keys", limit: 'maxServerMeta', used: '' },
  files: { service: 'compute', unit: "a VM's files", limit: 'maxPersonality', used: '' },
  fileBytes: { service: 'compute', unit: "a file's bytes in base64", limit: 'maxPersonalitySize', used: '' },
  volumes: { service: 'volume', unit: 'volumes', limit: 'maxTotalVolumes', used: 'totalVolumesUsed' },
  gigabytes: {
    service: 'volume',
    unit: 'GiB of volumes',
    limit: 'maxTotalVolumeGigabytes',
    used: 'totalGigabytesUsed',
  },
  ports: { service: 'network', unit: 'ports', limit: 'port.limit', used: 'port.used' },
  floatingIps: {
    service: 'network',
    unit: 'floating addresses',
    limit: 'floatingip.limit',
    used: 'floatingip.used',
  },
} as const;

type Resource = keyof typeof RESOURCES;
type Figures = Record<string, number | undefined>;

/** What a field needs beyond what is held now. A negative amount is given back first. */
export type Demand = { field: string } & Partial<Record<Resource, number>>;

async function readFigures(
  api: OpenStackClient,
  service: 'compute' | 'volume' | 'network',
): Promise<Figures> {
  try {
    if (service !== 'network') {
      const keys = Object.values(RESOURCES).flatMap(({ limit, used }) => [limit, used].filter(Boolean));
      const absolute = is.partial(Object.fromEntries(keys.map((key) => [key, is.number])));
      const limits = is.partial({ absolute });
      // Later microversions leave out the limits on files.
      const microversion =
        service === 'compute'
          ? Math.min((await api.identity()).microversion, LAST_WITH_PERSONALITY)
          : undefined;
      const reply = await ifFound(
        api.request(service, 'GET', '/limits', is.partial({ limits }), { microversion }),
      );
      return reply?.body.limits?.absolute ?? {};
    }
    const { projectId } = await api.identity();
    const quota = is.map(is.partial({ limit: is.number, used: is.number }));
    const reply = await api.find(service, path`/quotas/${projectId}/details`, is.partial({ quota }));
    return Object.fromEntries(
      Object.entries(reply?.quota ?? {}).flatMap(([name, { limit, used }]) => [
        [`${name}.limit`, limit],
        [`${name}.used`, used],
      ]),
    );
  } catch (error) {
    // Not every cloud shows its quotas, and Neutron needs an extension to. The call itself will tell.
    if (error instanceof CloudError && (service === 'network' || error.kind === 'forbidden')) return {};
    throw error;
  }
}

export async function quotaObstacles({ api, cache }: Sources, demands: Demand[]): Promise<Obstacle[]> {
  const check = async (resource: Resource): Promise<Obstacle[]> => {
    const { service, unit, ...keys } = RESOURCES[resource];
    const amount = demands.reduce((sum, demand) => sum + (demand[resource] ?? 0), 0);
    if (amount <= 0) return [];

    const hasRoom = ({ [keys.limit]: limit = -1, [keys.used]: used = 0 }: Figures) =>
      limit < 0 || used + amount <= limit;
    const figures = await cache.get(`${service} quota`, () => readFigures(api, service), hasRoom);
    if (hasRoom(figures)) return [];
    const shortfall = keys.used
      ? `with ${figures[keys.used] ?? 0} in use and ${amount} more needed. Free some`
      : `and the new VM needs ${amount}. Ask for less`;
    const message = `the quota for ${unit} is ${figures[keys.limit] ?? 0}, ${shortfall}, or have the quota raised.`;
    return demands
      .filter((demand) => (demand[resource] ?? 0) > 0)
      .map(({ field }) => ({ field, reason: 'QuotaExceeded', message }));
  };
  return (await Promise.all((Object.keys(RESOURCES) as Resource[]).map(check))).flat();
}
