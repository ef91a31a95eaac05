import { createRouter } from '../../simulator/router.ts';
import { header, type Reply, type Service, type ServiceRequest } from '../../simulator/service.ts';
import { askedVersion, negotiateVersion, ok, protectedService, type Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { htmlError, namedFault, NO_SUCH_RESOURCE, refuse, refuseByPolicy } from '../errors.ts';
import { actionLogRoutes } from './action-log.ts';
import { act } from './actions.ts';
import { createServer } from './create.ts';
import { deleteServer } from './delete.ts';
import { flavorRoutes } from './flavors.ts';
import { findServer } from './guards.ts';
import { interfaceRoutes } from './interfaces.ts';
import { keyPairRoutes } from './key-pairs.ts';
import { limitRoutes } from './limits.ts';
import { listServers } from './list.ts';
import { metadataRoutes } from './metadata.ts';
import { HOSTS } from './model.ts';
import { followNeutron } from './networks.ts';
import { serverGroupRoutes } from './server-groups.ts';
import { showServer, updateServer } from './servers.ts';
import { tagRoutes } from './tags.ts';
import { addressesView } from './views.ts';
import { volumeAttachmentRoutes } from './volume-attachments.ts';

/** The first microversion that can be asked for in `OpenStack-API-Version`. */
const STANDARD_HEADER_SINCE = 27;

const route = createRouter<Call>({
  'GET /servers': (call) => listServers(call, false),
  'GET /servers/detail': (call) => listServers(call, true),
  'POST /servers': createServer,
  'GET /servers/:id': showServer,
  'PUT /servers/:id': updateServer,
  'DELETE /servers/:id': (call, id) => deleteServer(call, findServer(call, id)),
  'POST /servers/:id/action': act,
  'GET /servers/:id/ips': (call, id) => ok({ addresses: addressesView(findServer(call, id), false) }),
  ...metadataRoutes,
  ...tagRoutes,
  ...interfaceRoutes,
  ...volumeAttachmentRoutes,
  ...actionLogRoutes,
  ...flavorRoutes,
  ...keyPairRoutes,
  ...serverGroupRoutes,
  ...limitRoutes,
  'GET /os-availability-zone': ({ cloud }) =>
    ok({
      availabilityZoneInfo: HOSTS.map(({ zone }) => ({
        zoneName: zone,
        zoneState: { available: !cloud.settings.unavailableZones.includes(zone) },
        hosts: null,
      })),
    }),
  'GET /os-availability-zone/detail': () => refuseByPolicy('os_compute_api:os-availability-zone:detail'),
});

export function nova(cloud: Cloud): Service {
  followNeutron(cloud);
  return protectedService(cloud, {
    name: 'compute',
    mount: '/compute',
    discover: (request) => discover(cloud, request),
    handle,
    render: ({ status, message }) => namedFault(status, message),
  });
}

function discover({ settings }: Cloud, { root, path }: ServiceRequest): Reply | undefined {
  const describe = (id: string, status: string, min_version: string, version: string) => {
    const links = [{ rel: 'self', href: `${root}/${id.replace('.0', '')}/` }];
    return { id, status, version, min_version, updated: '2013-07-23T11:33:21Z', links };
  };
  const current = () => describe('v2.1', 'CURRENT', '2.1', settings.maxMicroversion);
  if (path === '/') return ok({ versions: [describe('v2.0', 'SUPPORTED', '', ''), current()] });
  return path === '/v2.1' || path === '/v2.1/' ? ok({ version: current() }) : undefined;
}

function handle(call: Call): Reply {
  const { request, cloud } = call;
  const [, projectId, path] = /^\/v2\.1(?:\/([0-9a-f]{32}))?(\/.*)?$/.exec(request.path) ?? [];
  if (!path) return htmlError(404, NO_SUCH_RESOURCE);
  if (projectId && projectId !== call.projectId) {
    const mismatch = `URL's project_id '${projectId}' doesn't match Context's project_id '${call.projectId}'`;
    refuse(400, `Malformed request URL: ${mismatch}`);
  }
  const newest = cloud.settings.maxMicroversion;
  // A cloud that old ignores the standard header, and so serves 2.1 without complaint.
  const knowsStandardHeader = Number(newest.split('.')[1]) >= STANDARD_HEADER_SINCE;
  const standard = knowsStandardHeader ? askedVersion(request, 'compute') : undefined;
  const version = negotiateVersion(
    standard ?? header(request, 'x-openstack-nova-api-version'),
    '2.1',
    newest,
  );
  const reply = route(request.method, path, { ...call, version }) ?? htmlError(404, NO_SUCH_RESOURCE);
  const headers = {
    ...reply.headers,
    ...(knowsStandardHeader && { 'OpenStack-API-Version': `compute 2.${version}` }),
    'X-OpenStack-Nova-API-Version': `2.${version}`,
    'X-Compute-Request-Id': call.requestId,
  };
  return { ...reply, headers };
}
