import type { Reply } from '../../simulator/service.ts';
import { ok, readBody, type Call } from '../call.ts';
import { findServer, isInDownCell } from './guards.ts';
import type { Server } from './model.ts';
import * as schemas from './schemas.ts';
import { changedView, shownStub, shownView } from './views.ts';

export function showServer(call: Call, id: string): Reply {
  const known = call.cloud.compute.find(id);
  if (known?.projectId === call.projectId && call.version >= 69 && isInDownCell(call.cloud, known)) {
    return ok({ server: shownStub(call, known) });
  }
  return ok({ server: shownView(call, findServer(call, id)) });
}

/** Works in every state, and on a locked server. */
export function updateServer(call: Call, id: string): Reply {
  const edits = readBody(call, schemas.update);
  const server = findServer(call, id);
  applyEdits(server, edits);
  server.updatedAtMs = call.cloud.clock.now();
  return ok({ server: changedView(call, server) });
}

export function applyEdits(server: Server, edits: schemas.ServerEdits): void {
  server.name = edits.name ?? server.name;
  server.hostname = edits.hostname ?? server.hostname;
  server.diskConfig = edits['OS-DCF:diskConfig'] ?? server.diskConfig;
  server.accessIPv4 = edits.accessIPv4 ?? server.accessIPv4;
  server.accessIPv6 = edits.accessIPv6 ?? server.accessIPv6;
  if (edits.description !== undefined) server.description = edits.description;
}
