import { Table } from '../../simulator/table.ts';
import { compareText } from '../formats.ts';
import type { Flavor, KeyPair, Server, ServerGroup } from './model.ts';

/** Deleted servers are archived in batches of this size, so a long run does not grow. */
const ARCHIVE_BATCH = 5000;

/** The database keeps whole seconds. */
export const wholeSeconds = (timeMs: number) => Math.floor(timeMs / 1000);

/** Nova's records. */
export class Compute {
  readonly flavors = new Map<string, Flavor>();
  readonly keyPairs = new Table<KeyPair>((key) => key.userId);
  readonly groups = new Table<ServerGroup>((group) => group.projectId);
  /** Deleted ones included, until they are archived. */
  readonly servers = new Table<Server>((server) => server.projectId);
  readonly #newestFirst = new Map<string, Server[]>();
  #deleted: Server[] = [];
  #sequence = 0;

  add(fields: Omit<Server, 'sequence'>): Server {
    this.#newestFirst.delete(fields.projectId);
    return this.servers.add({ ...fields, sequence: ++this.#sequence });
  }

  /** The server, unless it has been deleted. */
  find(id: string): Server | undefined {
    const server = this.servers.get(id);
    return server?.gone ? undefined : server;
  }

  /** Deleted ones included. Kept between calls, so that the pages of a list share it. */
  newestFirst(projectId: string): Server[] {
    const servers =
      this.#newestFirst.get(projectId) ??
      this.servers
        .ownedBy(projectId)
        .sort(
          (left, right) =>
            wholeSeconds(right.createdAtMs) - wholeSeconds(left.createdAtMs) ||
            compareText(left.id, right.id),
        );
    this.#newestFirst.set(projectId, servers);
    return servers;
  }

  markGone(server: Server): void {
    server.gone = true;
    // So a deleted server no longer says whose it was.
    server.tags = [];
    server.metadata.clear();
    server.group?.members.delete(server);
    if (this.#deleted.push(server) < 2 * ARCHIVE_BATCH) return;
    for (const old of this.#deleted.splice(0, ARCHIVE_BATCH)) this.servers.delete(old);
    this.#newestFirst.clear();
  }

  keyPair(userId: string, name: string): KeyPair | undefined {
    return this.keyPairs.get(keyPairId(userId, name));
  }
}

export function keyPairId(userId: string, name: string): string {
  return `${userId}/${name.toLowerCase()}`;
}
