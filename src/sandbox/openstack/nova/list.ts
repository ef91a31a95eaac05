import type { Reply } from '../../simulator/service.ts';
import { ok, type Call } from '../call.ts';
import { crash, refuse } from '../errors.ts';
import { compareText } from '../formats.ts';
import { nextLink, pageLimit, takePage } from '../paging.ts';
import { wholeSeconds } from './compute.ts';
import { PAGING_KEYS, readFilters, type Filter } from './filters.ts';
import { cellFailure, isInDownCell } from './guards.ts';
import type { Server } from './model.ts';
import { listedStub, listedView, summaryView } from './views.ts';

type Order = (left: Server, right: Server) => number;

const byAge: Order = (left, right) => wholeSeconds(left.createdAtMs) - wholeSeconds(right.createdAtMs);
const ORDERS = new Map<string, Order>([
  ['created_at', byAge],
  ['updated_at', (left, right) => wholeSeconds(left.updatedAtMs) - wholeSeconds(right.updatedAtMs)],
  ['display_name', (left, right) => compareText(left.name.toLowerCase(), right.name.toLowerCase())],
  ['uuid', (left, right) => compareText(left.id, right.id)],
]);

export function listServers(call: Call, detailed: boolean): Reply {
  const { cloud, request, version } = call;
  const filters = readFilters(call, detailed ? 'detail' : 'index');
  const limit = pageLimit(call);
  const { servers, order } = sorted(call);
  const showsStubs =
    version >= 69 && filters.size === 0 && !PAGING_KEYS.some((key) => request.query.has(key));
  if (cloud.settings.downCell?.listsFail) cellFailure();

  const tests: Filter[] = [existence(filters), (server) => !isInDownCell(cloud, server), ...filters.values()];
  const page = takePage(servers, startOf(call, servers, order), limit, (server) =>
    tests.every((test) => test(server)),
  );
  const unreachable =
    showsStubs && cloud.settings.downCell
      ? servers.filter((server) => !server.gone && isInDownCell(cloud, server))
      : [];
  const stubs = unreachable.slice(0, limit);
  const view = detailed ? listedView : summaryView;
  // Stubs come first and count toward the page, which can push other servers off it.
  const shown = page.slice(0, limit - stubs.length);
  return ok({
    servers: [
      ...stubs.map((server) => listedStub(call, server, detailed)),
      ...shown.map((server) => view(call, server)),
    ],
    ...nextLink(call, 'servers', [...stubs, ...shown], limit),
  });
}

/** Asking for changes brings back deleted servers. */
function existence(filters: Map<string, Filter>): Filter {
  const wantsChanges = filters.has('changes-since') || filters.has('changes-before');
  return (server) => wantsChanges || (!server.gone && server.vmState !== 'soft-delete');
}

function sorted({ cloud, projectId, request }: Call): { servers: Server[]; order: Order } {
  const key = request.query.get('sort_key') ?? 'created_at';
  const direction = request.query.get('sort_dir') ?? 'desc';
  if (direction !== 'asc' && direction !== 'desc') {
    refuse(400, "Invalid input received: Unknown sort direction, must be 'desc' or 'asc'");
  }
  const ascending =
    ORDERS.get(key) ?? refuse(400, `Invalid input for query parameters sort_key. Value: ${key}.`);
  const sign = direction === 'asc' ? 1 : -1;
  // Ties go by id, so servers made in the same second come in no useful order.
  const order: Order = (left, right) => sign * ascending(left, right) || compareText(left.id, right.id);
  const newestFirst = cloud.compute.newestFirst(projectId);
  return { order, servers: ascending === byAge && sign < 0 ? newestFirst : newestFirst.toSorted(order) };
}

/** A deleted server still works as a marker, unless it went before the scheduler had dealt with it. */
function startOf({ cloud, projectId, request }: Call, servers: Server[], order: Order): number {
  const id = request.query.get('marker');
  if (!id) return 0;
  const marker = cloud.compute.servers.getOwned(projectId, id) ?? refuse(400, `marker [${id}] not found`);
  if (isInDownCell(cloud, marker)) cellFailure();
  if (marker.gone && !marker.cell && !marker.fault) crash('AttributeError');
  let [low, high] = [0, servers.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (order(servers[middle] as Server, marker) <= 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
