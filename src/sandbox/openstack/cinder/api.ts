import { createRouter } from '../../simulator/router.ts';
import type { Reply, Service } from '../../simulator/service.ts';
import { askedVersion, negotiateVersion, ok, protectedService, type Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { htmlError, namedFault, NO_SUCH_RESOURCE, refuse, refuseByPolicy } from '../errors.ts';
import { snapshotRoutes } from './snapshots.ts';
import { VOLUME_ZONE } from './storage.ts';
import { typeView } from './views.ts';
import { volumeRoutes } from './volumes.ts';

const route = createRouter<Call>({
  ...volumeRoutes,
  ...snapshotRoutes,
  'GET /': ({ cloud, request }) => ok(versions(cloud, request.root)),
  'GET /types': ({ cloud }) => ok({ volume_types: cloud.storage.types.map(typeView) }),
  'GET /types/:id': ({ cloud: { storage } }, id) => {
    const type = id === 'default' ? storage.defaultType : storage.types.find((each) => each.id === id);
    return ok({ volume_type: typeView(type ?? refuse(404, `Volume type ${id} could not be found.`)) });
  },
  'GET /os-availability-zone': () =>
    ok({ availabilityZoneInfo: [{ zoneName: VOLUME_ZONE, zoneState: { available: true } }] }),
  'GET /limits': limits,
  'GET /os-quota-sets/:project': quotaSet,
});

export function cinder(cloud: Cloud): Service {
  return protectedService(cloud, {
    name: 'volume',
    mount: '/volume',
    // Unlike Nova's, the document at /v3 needs a token.
    discover: ({ root, path }) => (path === '/' ? { status: 300, body: versions(cloud, root) } : undefined),
    handle,
    render: ({ status, message }) => namedFault(status, message),
  });
}

function handle(call: Call): Reply {
  const { request, cloud } = call;
  const [matched, projectId, path = '/'] = /^\/v3(?:\/([0-9a-f]{32}))?(\/.*)?$/.exec(request.path) ?? [];
  if (projectId && projectId !== call.projectId) refuse(400, 'Malformed request url');
  const version = negotiateVersion(
    askedVersion(request, 'volume'),
    '3.0',
    cloud.settings.maxVolumeMicroversion,
  );
  const reply = matched ? route(request.method, path, { ...call, version }) : undefined;
  if (!reply) return htmlError(404, NO_SUCH_RESOURCE);
  return { ...reply, headers: { 'OpenStack-API-Version': `volume 3.${version}` } };
}

function versions({ settings }: Cloud, root: string) {
  const range = { version: settings.maxVolumeMicroversion, min_version: '3.0' };
  const links = [{ rel: 'self', href: `${root}/v3/` }];
  return { versions: [{ id: 'v3.0', status: 'CURRENT', ...range, updated: '2022-08-31T00:00:00Z', links }] };
}

function usage({ cloud, projectId }: Call) {
  const { storage } = cloud;
  const quotas = cloud.quotasOf(projectId);
  const detail = (in_use: number, limit = -1) => ({ limit, in_use, reserved: 0 });
  return {
    volumes: detail(storage.volumes.countOwnedBy(projectId), quotas.volumes),
    snapshots: detail(storage.snapshots.countOwnedBy(projectId), quotas.snapshots),
    gigabytes: detail(storage.gigabytesUsed(projectId), quotas.gigabytes),
    per_volume_gigabytes: detail(0),
  };
}

function limits(call: Call): Reply {
  const { volumes, snapshots, gigabytes } = usage(call);
  const absolute = {
    maxTotalVolumes: volumes.limit,
    maxTotalSnapshots: snapshots.limit,
    maxTotalVolumeGigabytes: gigabytes.limit,
    maxTotalBackups: 10,
    maxTotalBackupGigabytes: 1000,
    totalVolumesUsed: volumes.in_use,
    totalGigabytesUsed: gigabytes.in_use,
    totalSnapshotsUsed: snapshots.in_use,
    totalBackupsUsed: 0,
    totalBackupGigabytesUsed: 0,
  };
  return ok({ limits: { rate: [], absolute } });
}

function quotaSet(call: Call, id: string): Reply {
  if (id !== call.projectId) refuseByPolicy('volume_extension:quotas:show');
  const detailed = call.request.query.get('usage')?.toLowerCase() === 'true';
  const entries = Object.entries(usage(call)).map(
    ([name, item]) => [name, detailed ? item : item.limit] as const,
  );
  return ok({ quota_set: { ...Object.fromEntries(entries), id } });
}
