import type { Routes } from '../../simulator/router.ts';
import { NO_CONTENT, ok, readBody, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { sameText } from '../formats.ts';
import { wrapped } from '../schema.ts';
import { findServer, requireState } from './guards.ts';
import { checkMetadataQuota } from './limits.ts';
import type { Server, VmState } from './model.ts';
import { metadata } from './schemas.ts';

export const EDITABLE_STATES: VmState[] = ['active', 'paused', 'suspended', 'stopped'];

const wholeBody = wrapped('metadata', metadata);
const itemBody = wrapped('meta', metadata);

const view = (server: Server) => ok({ metadata: Object.fromEntries(server.metadata) });

export const metadataRoutes: Routes<Call> = {
  'GET /servers/:id/metadata': (call, id) => view(findServer(call, id)),
  'POST /servers/:id/metadata': (call, id) => view(write(call, id, readBody(call, wholeBody), 'merge')),
  'PUT /servers/:id/metadata': (call, id) => view(write(call, id, readBody(call, wholeBody), 'replace')),
  'GET /servers/:id/metadata/:key': (call, id, key) =>
    ok({ meta: { [key]: valueOf(findServer(call, id), key) } }),
  'PUT /servers/:id/metadata/:key': (call, id, key) => {
    const item = readBody(call, itemBody);
    if (item.size !== 1 || !item.has(key)) refuse(400, 'Request body and URI mismatch');
    write(call, id, item, 'merge');
    return ok({ meta: Object.fromEntries(item) });
  },
  // Unlike a write, this does not move `updated`.
  'DELETE /servers/:id/metadata/:key': (call, id, key) => {
    const server = findServer(call, id);
    valueOf(server, key);
    requireState(server, 'delete metadata', EDITABLE_STATES, 'any');
    for (const held of server.metadata.keys()) if (sameText(held, key)) server.metadata.delete(held);
    return NO_CONTENT;
  },
};

function valueOf(server: Server, key: string): string {
  return server.metadata.get(key) ?? refuse(404, 'Metadata item was not found');
}

function write(call: Call, id: string, items: Map<string, string>, mode: 'merge' | 'replace'): Server {
  const server = findServer(call, id);
  requireState(server, 'update metadata', EDITABLE_STATES, 'any');
  const result = mode === 'merge' ? new Map([...server.metadata, ...items]) : items;
  checkMetadataQuota(result);
  server.metadata = result;
  server.updatedAtMs = call.cloud.clock.now();
  return server;
}
