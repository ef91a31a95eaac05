import type { Routes } from '../../simulator/router.ts';
import { ok, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { naiveTime } from '../formats.ts';
import { nextLink, pageLimit, startAfterMarker } from '../paging.ts';
import { findServer } from './guards.ts';
import type { ActionEvent, InstanceAction, Server } from './model.ts';
import { hostIdOf } from './views.ts';

export const actionLogRoutes: Routes<Call> = {
  'GET /servers/:id/os-instance-actions': (call, id) => {
    const server = loggedServer(call, id);
    const actions = server.actions.toReversed().map((action) => ({ id: action.requestId, action }));
    if (call.version < 58)
      return ok({ instanceActions: actions.map(({ action }) => view(call, server, action)) });
    const limit = pageLimit(call);
    const start = startAfterMarker(call, actions, (marker) =>
      refuse(400, `Marker ${marker} could not be found.`),
    );
    const page = actions.slice(start, start + limit);
    const links = nextLink(call, 'actions', page, limit)['actions_links'];
    return ok({ instanceActions: page.map(({ action }) => view(call, server, action)), links });
  },
  'GET /servers/:id/os-instance-actions/:request': (call, id, requestId) => {
    const server = loggedServer(call, id);
    const action = server.actions.find((each) => each.requestId === requestId);
    if (!action) refuse(404, `Action ${requestId} not found`);
    const events = action.events.toReversed().map((event) => eventView(call, server, event));
    return ok({ instanceAction: { ...view(call, server, action), ...(call.version >= 51 && { events }) } });
  },
};

/** From 2.21 the log outlives the server. */
function loggedServer(call: Call, id: string): Server {
  const known = call.cloud.compute.servers.getOwned(call.projectId, id);
  return known?.gone && call.version >= 21 ? known : findServer(call, id);
}

function view({ version }: Call, server: Server, action: InstanceAction) {
  return {
    action: action.name,
    instance_uuid: server.id,
    request_id: action.requestId,
    user_id: action.userId || null,
    project_id: action.userId ? server.projectId : null,
    start_time: naiveTime(action.startedAtMs),
    message: action.failed ? 'Error' : null,
    ...(version >= 58 && { updated_at: naiveTime(action.updatedAtMs) }),
  };
}

function eventView({ version }: Call, server: Server, event: ActionEvent) {
  return {
    event: event.name,
    start_time: naiveTime(event.startedAtMs),
    finish_time: naiveTime(event.finishedAtMs),
    result: event.result ?? null,
    ...(version >= 62 && { hostId: hostIdOf(server) }),
  };
}
