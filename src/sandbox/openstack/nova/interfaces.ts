import type { Routes } from '../../simulator/router.ts';
import type { Reply } from '../../simulator/service.ts';
import { ACCEPTED, ok, readBody, type Call } from '../call.ts';
import { ApiError, crash, refuse } from '../errors.ts';
import type { Port } from '../neutron/model.ts';
import { ipAddress, list, object, since, uuid } from '../schema.ts';
import { findServer, requireState } from './guards.ts';
import type { NetworkRequest, Server, VmState } from './model.ts';
import { AMBIGUOUS_NETWORK, freePort, plug, portsOf, refreshAddresses, unplug } from './networks.ts';
import { tag } from './schemas.ts';
import { Task } from './task.ts';

const PLUGGABLE_STATES: VmState[] = ['active', 'paused', 'stopped'];

const fixedIps = list(object({ ip_address: ipAddress }, {}), { min: 1, max: 1 });
const attachBody = object(
  {},
  {
    interfaceAttachment: object(
      {},
      { net_id: uuid, port_id: uuid, fixed_ips: fixedIps, tag: since(49, tag) },
    ),
  },
);

export const interfaceRoutes: Routes<Call> = {
  'GET /servers/:id/os-interface': (call, id) => {
    const server = findServer(call, id);
    return ok({ interfaceAttachments: portsOf(call.cloud, server).map((port) => view(call, server, port)) });
  },
  'GET /servers/:id/os-interface/:port': (call, id, portId) => {
    const server = findServer(call, id);
    const port = portsOf(call.cloud, server).find((each) => each.id === portId);
    if (!port) refuse(404, `Instance ${id} does not have a port with id ${portId}`);
    return ok({ interfaceAttachment: view(call, server, port) });
  },
  'POST /servers/:id/os-interface': attach,
  'DELETE /servers/:id/os-interface/:port': detach,
};

function view({ version }: Call, server: Server, port: Port) {
  return {
    net_id: port.network_id,
    port_id: port.id,
    mac_addr: port.mac_address,
    port_state: port.status,
    fixed_ips: port.fixed_ips,
    ...(version >= 70 && { tag: server.interfaces.get(port.id)?.tag ?? null }),
  };
}

/** Done by the time Nova replies. A new port gets the default security group, whatever the others have. */
function attach(call: Call, id: string): Reply {
  const { net_id, port_id, fixed_ips, tag } = readBody(call, attachBody).interfaceAttachment ?? {};
  const address = fixed_ips?.[0]?.ip_address;
  if (net_id && port_id) refuse(400, 'Must not input both network_id and port_id');
  if (address && !net_id) refuse(400, 'Must input network_id when request IP address');
  const server = findServer(call, id);
  requireState(server, 'attach_interface', PLUGGABLE_STATES);
  const request: NetworkRequest = port_id
    ? { portId: freePort(call, port_id, 404).id, tag }
    : { networkId: net_id ?? onlyNetwork(call), address, tag };
  const port = plugOrRefuse(call, server, request);
  refreshAddresses(call.cloud, server);
  new Task(call, server, 'attach_interface').completeAtOnce('compute_attach_interface');
  return ok({ interfaceAttachment: view(call, server, port) });
}

function onlyNetwork({ cloud, projectId }: Call): string {
  const [network, another] = cloud.networking.networks.ownedBy(projectId);
  if (another) refuse(400, AMBIGUOUS_NETWORK);
  return (
    network?.id ??
    refuse(400, `No specific network was requested and none are available for project '${projectId}'.`)
  );
}

/** Several of Neutron's refusals reach the API as exceptions that it does not expect. */
function plugOrRefuse(call: Call, server: Server, request: NetworkRequest): Port {
  try {
    return plug(call.cloud, server, request);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.status === 403) {
      refuse(403, `It is not allowed to create an interface on external network ${request.networkId ?? ''}`);
    }
    if (error.type === 'IpAddressAlreadyAllocated')
      refuse(409, `Fixed IP ${request.address ?? ''} is already in use.`);
    if (error.type === 'OverQuota') refuse(403, 'Maximum number of ports exceeded');
    if (error.type === 'IpAddressGenerationFailure') refuse(400, error.message);
    if (error.type === 'InvalidIpForNetwork') crash('nova.exception_Remote.InvalidInput_Remote');
    return crash('oslo_messaging.rpc.client.RemoteError');
  }
}

/** Accepted even for a port that the server does not have. Only the action log tells. */
function detach(call: Call, id: string, portId: string): Reply {
  const { cloud } = call;
  const server = findServer(call, id);
  requireState(server, 'detach_interface', PLUGGABLE_STATES);
  new Task(call, server, 'detach_interface').startAside(function* (task) {
    task.event('compute_detach_interface');
    yield cloud.settings.stepMs;
    const port = portsOf(cloud, server).find((each) => each.id === portId);
    if (port) unplug(cloud, server, port);
    else task.markFailed();
  });
  return ACCEPTED;
}
