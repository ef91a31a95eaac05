import { isRecord, type Reply } from '../../simulator/service.ts';
import { ACCEPTED, ok, readBody, type Call } from '../call.ts';
import { refuse, refuseByPolicy } from '../errors.ts';
import { updatePort } from '../neutron/ports.ts';
import { integer, nullable, object, text, wrapped } from '../schema.ts';
import { createImage } from './create-image.ts';
import { forceDelete, restore } from './delete.ts';
import { findServer, requireHost, requireState } from './guards.ts';
import type { Server } from './model.ts';
import { findSecurityGroup, portsOf } from './networks.ts';
import { pause, reboot, rescue, resume, start, stop, suspend, unpause, unrescue } from './power.ts';
import { rebuild } from './rebuild.ts';
import { confirmResize, resize, revertResize } from './resize.ts';
import { shelve, unshelve } from './shelve.ts';
import { Task } from './task.ts';

const lockBody = wrapped('lock', nullable(object({}, { locked_reason: text({ min: 1, max: 255 }) })));
const passwordBody = wrapped('changePassword', object({ adminPass: text() }, {}));
const consoleBody = wrapped('os-getConsoleOutput', object({}, { length: nullable(integer(-1)) }));

const forAdmins = (rule: string) => () => refuseByPolicy(`os_compute_api:${rule}`);

const ACTIONS = new Map<string, (call: Call, server: Server) => Reply>(
  Object.entries({
    'os-start': start,
    'os-stop': stop,
    reboot,
    pause,
    unpause,
    suspend,
    resume,
    rescue,
    unrescue,
    resize,
    confirmResize,
    revertResize,
    rebuild,
    createImage,
    shelve,
    unshelve,
    forceDelete,
    restore,
    lock,
    unlock,
    changePassword,
    addSecurityGroup,
    removeSecurityGroup,
    'os-getConsoleOutput': consoleOutput,
    shelveOffload: forAdmins('os-shelve:shelve_offload'),
    migrate: forAdmins('os-migrate-server:migrate'),
    'os-migrateLive': forAdmins('os-migrate-server:migrate_live'),
    'os-resetState': forAdmins('os-admin-actions:reset_state'),
    evacuate: forAdmins('os-evacuate'),
  }),
);

export function act(call: Call, id: string): Reply {
  const { body } = call.request;
  const [name, ...others] = isRecord(body) ? Object.keys(body) : [];
  if (name === undefined || others.length > 0) refuse(400, 'Malformed request body');
  const action = ACTIONS.get(name) ?? refuse(400, `There is no such action: ${name}`);
  return action(call, findServer(call, id));
}

function lock(call: Call, server: Server): Reply {
  const reason = call.version >= 73 ? readBody(call, lockBody)?.locked_reason : undefined;
  if (server.lock) return ACCEPTED;
  server.lock = { by: 'owner', reason: reason ?? null };
  return completed(call, server, 'lock', 'api_lock');
}

function unlock(call: Call, server: Server): Reply {
  if (server.lock?.by === 'admin') refuseByPolicy('os_compute_api:os-lock-server:unlock:unlock_override');
  server.lock = undefined;
  return completed(call, server, 'unlock', 'api_unlock');
}

function changePassword(call: Call, server: Server): Reply {
  const { adminPass } = readBody(call, passwordBody);
  // The one action whose refusal does not name the lock.
  if (server.lock) refuse(409, `Instance ${server.id} is in an invalid state for 'changePassword'`);
  requireState(server, 'changePassword', ['active']);
  server.guest.adminPassword = adminPass;
  return completed(call, server, 'changePassword', 'compute_set_admin_password');
}

function completed(call: Call, server: Server, action: string, event: string): Reply {
  new Task(call, server, action).completeAtOnce(event);
  server.updatedAtMs = call.cloud.clock.now();
  return ACCEPTED;
}

function consoleOutput(call: Call, server: Server): Reply {
  const length = readBody(call, consoleBody).length ?? -1;
  requireHost(server);
  const lines = [
    `Boot ${server.guest.boots} of a simulated guest`,
    'Reached target multi-user',
    `${server.hostname} login:`,
  ];
  return ok({ output: lines.slice(length < 0 ? 0 : Math.max(0, lines.length - length)).join('\n') });
}

function namedGroup(call: Call, action: string): { id: string; name: string } {
  const { name } = readBody(call, wrapped(action, object({ name: text({ min: 1 }) }, {}, { open: true })));
  const group = findSecurityGroup(call, name);
  return {
    name,
    id: group?.id ?? refuse(404, `Security group ${name} is not found for project ${call.projectId}`),
  };
}

/** Goes port by port, so a refusal can leave the first ports changed. */
function addSecurityGroup(call: Call, server: Server): Reply {
  const { id } = namedGroup(call, 'addSecurityGroup');
  for (const port of portsOf(call.cloud, server)) {
    if (!port.port_security_enabled || port.fixed_ips.length === 0) {
      refuse(
        400,
        'Network requires port_security_enabled and subnet associated in order to apply security groups.',
      );
    }
    updatePort(call.cloud.networking, port, { security_groups: [...port.security_groups, id] });
  }
  return ACCEPTED;
}

function removeSecurityGroup(call: Call, server: Server): Reply {
  const { id, name } = namedGroup(call, 'removeSecurityGroup');
  const ports = portsOf(call.cloud, server).filter((port) => port.security_groups.includes(id));
  if (ports.length === 0) refuse(404, `Security group ${name} not associated with the instance ${server.id}`);
  for (const port of ports) {
    updatePort(call.cloud.networking, port, {
      security_groups: port.security_groups.filter((other) => other !== id),
    });
  }
  return ACCEPTED;
}
