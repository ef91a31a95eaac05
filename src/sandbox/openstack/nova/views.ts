import { createHash } from 'node:crypto';
import type { Call } from '../call.ts';
import { naiveTime, zuluTime } from '../formats.ts';
import type { Server } from './model.ts';
import { portsOf } from './networks.ts';
import { statusOf } from './status.ts';

const SHOWS_PROGRESS = ['ACTIVE', 'BUILD', 'REBUILD', 'RESIZE', 'VERIFY_RESIZE', 'MIGRATING'];
const SHOWS_FAULT = ['ERROR', 'DELETED'];

const bookmark = ({ request }: Call, collection: string, id: string) => ({
  rel: 'bookmark',
  href: `${request.root}/${collection}/${id}`,
});

export function linksTo(call: Call, collection: string, id: string) {
  return [
    { rel: 'self', href: `${call.request.root}/v2.1/${collection}/${id}` },
    bookmark(call, collection, id),
  ];
}

export function summaryView(call: Call, { id, name }: Server) {
  return { id, name, links: linksTo(call, 'servers', id) };
}

/** A row of `GET /servers/detail`. */
export function listedView(call: Call, server: Server) {
  const hidden = Object.fromEntries(call.cloud.settings.hiddenServerFields.map((key) => [key, undefined]));
  return Object.assign(coreView(call, server, true), extendedView(call, server), hidden as object);
}

export function shownView(call: Call, server: Server) {
  return { ...listedView(call, server), ...groupsView(call, server) };
}

/** The reply to an update or a rebuild, which before 2.75 left out the extended attributes. */
export function changedView(call: Call, server: Server) {
  return call.version >= 75
    ? shownView(call, server)
    : { ...coreView(call, server, false), ...groupsView(call, server) };
}

/** All that the API's own database knows of a server in a down cell. */
export function listedStub(call: Call, server: Server, detailed: boolean) {
  const stub = { id: server.id, status: 'UNKNOWN', links: linksTo(call, 'servers', server.id) };
  return detailed ? { ...stub, tenant_id: server.projectId, created: zuluTime(server.createdAtMs) } : stub;
}

export function shownStub(call: Call, server: Server) {
  return {
    ...listedStub(call, server, true),
    image: imageView(call, server),
    flavor: flavorView(call, server),
    'OS-EXT-AZ:availability_zone': server.pinnedZone ?? 'UNKNOWN',
    'OS-EXT-STS:power_state': 0,
    user_id: server.userId,
    ...groupsView(call, server),
  };
}

export function zoneOf(server: Server): string {
  return server.host?.zone ?? (server.vmState === 'shelved_offloaded' ? '' : (server.pinnedZone ?? ''));
}

export function hostIdOf({ host, projectId }: Server): string {
  return host
    ? createHash('sha224')
        .update(projectId + host.name)
        .digest('hex')
    : '';
}

/** Fields that the microversion lacks are undefined, which JSON leaves out. */
function coreView(call: Call, server: Server, withAddressDetails: boolean) {
  const since = <T>(first: number, value: T) => (call.version >= first ? value : undefined);
  const { fault } = server;
  const status = statusOf(server);
  return {
    id: server.id,
    name: server.name,
    status,
    tenant_id: server.projectId,
    user_id: server.userId,
    metadata: Object.fromEntries(server.metadata),
    hostId: hostIdOf(server),
    image: imageView(call, server),
    flavor: flavorView(call, server),
    created: zuluTime(server.createdAtMs),
    updated: zuluTime(server.updatedAtMs),
    addresses: addressesView(server, withAddressDetails),
    accessIPv4: server.accessIPv4,
    accessIPv6: server.accessIPv6,
    links: linksTo(call, 'servers', server.id),
    'OS-DCF:diskConfig': server.diskConfig,
    fault:
      fault && SHOWS_FAULT.includes(status)
        ? { code: fault.code, created: zuluTime(fault.createdAtMs), message: fault.message }
        : undefined,
    progress: SHOWS_PROGRESS.includes(status) ? 0 : undefined,
    locked: since(9, server.lock !== undefined),
    locked_reason: since(73, server.lock?.reason ?? null),
    description: since(19, server.description),
    tags: since(26, server.tags),
    trusted_image_certificates: since(63, server.trustedCertificates),
    'OS-EXT-SRV-ATTR:hostname': since(90, server.hostname),
  };
}

function extendedView(call: Call, server: Server) {
  const { cloud, version } = call;
  // Asked of Neutron at every read, so a group shows once for each port that has it.
  const groups = portsOf(cloud, server)
    .flatMap((port) => port.security_groups)
    .map((id) => ({ name: cloud.networking.securityGroups.get(id)?.name }));
  return {
    'OS-EXT-AZ:availability_zone': zoneOf(server),
    config_drive: server.configDrive ? 'True' : '',
    key_name: server.keyName,
    'OS-SRV-USG:launched_at': naiveTime(server.launchedAtMs),
    'OS-SRV-USG:terminated_at': naiveTime(server.terminatedAtMs),
    security_groups: groups.length > 0 ? groups : undefined,
    'OS-EXT-STS:task_state': server.taskState,
    'OS-EXT-STS:vm_state': server.vmState,
    'OS-EXT-STS:power_state': server.powerState,
    'os-extended-volumes:volumes_attached': server.blockDevices
      .filter(({ volumeId }) => volumeId)
      .map((device) => ({
        id: device.volumeId,
        delete_on_termination: version >= 3 ? device.deleteOnTermination : undefined,
      })),
  };
}

function groupsView({ version }: Call, { group }: Server) {
  return version >= 71 ? { server_groups: group ? [group.id] : [] } : {};
}

function imageView(call: Call, { imageId }: Server) {
  return imageId && { id: imageId, links: [bookmark(call, 'images', imageId)] };
}

function flavorView(call: Call, { flavor }: Server) {
  if (call.version < 47) return { id: flavor.id, links: [bookmark(call, 'flavors', flavor.id)] };
  return {
    vcpus: flavor.vcpus,
    ram: flavor.ramMiB,
    disk: flavor.diskGiB,
    ephemeral: flavor.ephemeralGiB,
    swap: flavor.swapMiB,
    original_name: flavor.name,
    extra_specs: flavor.extraSpecs,
  };
}

export function addressesView(server: Server, withDetails: boolean) {
  const byNetwork = new Map<string, object[]>();
  const fixedFirst = server.addresses.toSorted((a, b) => a.type.localeCompare(b.type));
  for (const { network, address, type, mac } of fixedFirst) {
    const details = withDetails && { 'OS-EXT-IPS:type': type, 'OS-EXT-IPS-MAC:mac_addr': mac };
    const entry = { version: address.includes(':') ? 6 : 4, addr: address, ...details };
    byNetwork.set(network, [...(byNetwork.get(network) ?? []), entry]);
  }
  return Object.fromEntries(byNetwork);
}
