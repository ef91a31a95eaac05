import type { Routes } from '../../simulator/router.ts';
import { NO_CONTENT, ok, readBody, type Call } from '../call.ts';
import { crash, NO_SUCH_RESOURCE, refuse } from '../errors.ts';
import { sameText } from '../formats.ts';
import { wrapped } from '../schema.ts';
import { findServer, refuseInState } from './guards.ts';
import { EDITABLE_STATES } from './metadata.ts';
import type { Server } from './model.ts';
import { MAX_TAGS, tags } from './schemas.ts';

const tagsBody = wrapped('tags', tags);

/** Nova garbles a tag that comes in the URL and is not ASCII. */
const asLatin1 = (tag: string) => Buffer.from(tag).toString('latin1');

/** A lock does not stop any of these, and none moves `updated`. */
export const tagRoutes: Routes<Call> = {
  'GET /servers/:id/tags': (call, id) => ok({ tags: taggable(call, id).tags }),
  'PUT /servers/:id/tags': (call, id) => {
    const server = taggable(call, id, 'update tags');
    server.tags = distinctTags(readBody(call, tagsBody));
    return ok({ tags: server.tags });
  },
  'DELETE /servers/:id/tags': (call, id) => {
    taggable(call, id, 'delete tags').tags = [];
    return NO_CONTENT;
  },
  'GET /servers/:id/tags/:tag': (call, id, inUrl) => {
    requireTag(taggable(call, id), asLatin1(inUrl));
    return NO_CONTENT;
  },
  'PUT /servers/:id/tags/:tag': (call, id, inUrl) => {
    const tag = asLatin1(inUrl);
    const server = taggable(call, id, 'update tag');
    if (!/^[^,/]{1,60}$/.test(tag)) {
      refuse(400, `Tag '${tag}' is invalid. It must be a non empty string without characters '/' and ','.`);
    }
    if (server.tags.length >= MAX_TAGS)
      refuse(400, `The number of tags exceeded the per-server limit ${MAX_TAGS}`);
    if (server.tags.includes(tag)) return NO_CONTENT;
    // One that differs from an existing tag only in case is reported as added, but is not.
    if (!server.tags.some((own) => sameText(own, tag))) server.tags = distinctTags([...server.tags, tag]);
    return { status: 201 };
  },
  'DELETE /servers/:id/tags/:tag': (call, id, inUrl) => {
    const tag = asLatin1(inUrl);
    const server = taggable(call, id, 'delete tag');
    requireTag(server, tag);
    server.tags = server.tags.filter((own) => !sameText(own, tag));
    return NO_CONTENT;
  },
};

/** In the order of the database's index, to which two tags that differ only in case are one key. */
export function distinctTags(asked: string[]): string[] {
  const distinct = [...new Set(asked)];
  if (new Set(distinct.map((tag) => tag.toLowerCase())).size < distinct.length) {
    crash('oslo_db.exception.DBDuplicateEntry');
  }
  return distinct.sort((left, right) => (left.toUpperCase() < right.toUpperCase() ? -1 : 1));
}

function taggable(call: Call, id: string, change?: string): Server {
  if (call.version < 26) refuse(404, NO_SUCH_RESOURCE);
  const server = findServer(call, id);
  if (change && !EDITABLE_STATES.includes(server.vmState))
    refuseInState(server, change, 'vm_state', server.vmState);
  return server;
}

function requireTag(server: Server, tag: string): void {
  if (!server.tags.some((own) => sameText(own, tag)))
    refuse(404, `Instance ${server.id} has no tag '${tag}'`);
}
