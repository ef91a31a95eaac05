/** Reading, updating and deleting servers. */
import type { Routes } from '../simulator/router.ts';
import { bodyOf, fields, merged, ok, selected, withId, type Call } from './call.ts';
import type { Cloud } from './cloud.ts';
import { CHANGEABLE, checkServiceAccount, CREATE, createServer } from './create.ts';
import { ApiError } from './errors.ts';
import { shown, type Entries, type Server } from './model.ts';
import { nicIn, publicIpOn, unplug } from './networks.ts';
import { NETWORKS } from './seed.ts';
import { detach, listedVolumes } from './volumes.ts';
import { AWAKE, quietly, serverAtRest, serverIn, setStatus } from './work.ts';

const UPDATE = fields(CHANGEABLE);
const DEFAULT_LOG_LINES = 2000;

const unlessEmpty = (entries: Entries) => (Object.keys(entries).length > 0 ? entries : undefined);

function nicViews(cloud: Cloud, { hidden }: Server) {
  const views = hidden.nicIds.map((nicId) => {
    const nic = nicIn(cloud, nicId);
    const { networkId, mac, ipv4, ipv6, nicSecurity, securityGroups } = nic;
    const networkName = withId(NETWORKS, networkId, 'network').name;
    return {
      nicId,
      networkId,
      networkName,
      mac,
      ipv4,
      ipv6,
      nicSecurity,
      securityGroups,
      publicIp: publicIpOn(cloud, nic)?.ip,
    };
  });
  // The API promises no order, so no two replies in a row have the same.
  hidden.isReversed = !hidden.isReversed;
  return hidden.isReversed ? views.reverse() : views;
}

function view({ cloud, query }: Call, server: Server) {
  const { userData, serviceAccountMails, ...plain } = shown(server);
  const { isOn, bootVolumeId } = server.hidden;
  const root = cloud.volumes.get(bootVolumeId ?? '');
  return cloud.reported({
    ...plain,
    availabilityZone: server.status === 'DEALLOCATED' ? undefined : server.availabilityZone,
    powerStatus: isOn ? 'RUNNING' : 'STOPPED',
    labels: unlessEmpty(server.labels),
    metadata: unlessEmpty(server.metadata),
    bootVolume: root && { id: root.id, ...root.hidden },
    volumes: listedVolumes(cloud, server).map(({ id }) => id),
    ...(query.get('details') === 'true' && { userData, serviceAccountMails, nics: nicViews(cloud, server) }),
  });
}

/** Removes the server at once, with the volumes that are set to go with it. */
export function erase(cloud: Cloud, server: Server): void {
  for (const id of server.hidden.nicIds) unplug(cloud, nicIn(cloud, id), server);
  for (const volume of cloud.volumesOf(server)) {
    if (volume.hidden.deleteOnTermination && !cloud.hasSnapshots(volume)) cloud.volumes.delete(volume.id);
    else detach(volume);
  }
  cloud.servers.delete(server.id);
}

function bootLog({ name, hidden }: Server, lines: number): string {
  const log = Array.from({ length: hidden.boots }, (_, index) => [
    `[    0.000000] Linux, boot ${index + 1}\n`,
    '[    4.200000] cloud-init finished\n',
    `${name} login:\n`,
  ]);
  return log.flat().slice(-lines).join('');
}

export const serverRoutes: Routes<Call> = {
  'GET /servers': (call) => {
    const { servers, now } = call.cloud;
    const listed = selected(call, servers.values()).filter(({ hidden }) => hidden.listedFromMs <= now);
    return ok({ items: listed.map((server) => view(call, server)) });
  },
  'POST /servers': (call) => ok(view(call, createServer(call.cloud, bodyOf(call, CREATE))), 201),
  'GET /servers/:id': (call, id) => ok(view(call, serverIn(call.cloud, id))),
  'PATCH /servers/:id': (call, id) => {
    const server = serverAtRest(call.cloud, id, AWAKE);
    const { name = server.name, labels, metadata } = bodyOf(call, UPDATE);
    server.labels = merged(server.labels, labels);
    server.metadata = merged(server.metadata, metadata);
    return ok(view(call, Object.assign(server, { name, updatedAt: call.cloud.time })));
  },
  'DELETE /servers/:id': ({ cloud }, id) => {
    const server = serverIn(cloud, id);
    setStatus(cloud, server, 'DELETING');
    return { ...quietly(cloud, server, () => erase(cloud, server)), status: 204 };
  },
  'GET /servers/:id/log': ({ cloud, query }, id) =>
    ok({ output: bootLog(serverAtRest(cloud, id, AWAKE), Number(query.get('length') ?? DEFAULT_LOG_LINES)) }),
  'PUT /servers/:id/service-accounts/:mail': ({ cloud }, id, mail) => {
    const { serviceAccountMails: items } = serverAtRest(cloud, id, AWAKE);
    if (items.length > 0) throw new ApiError(409, 'the server has a service account already');
    items.push(checkServiceAccount(mail));
    return ok({ items }, 201);
  },
  'DELETE /servers/:id/service-accounts/:mail': ({ cloud }, id, mail) => {
    const server = serverAtRest(cloud, id, AWAKE);
    if (!server.serviceAccountMails.includes(mail))
      throw new ApiError(404, `service account ${mail} not found`);
    server.serviceAccountMails = [];
    return ok({ items: [] });
  },
};
