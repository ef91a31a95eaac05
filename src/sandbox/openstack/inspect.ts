import type { Cloud } from './cloud.ts';
import type { User } from './keystone/directory.ts';
import type { Guest, Server, State } from './nova/model.ts';
import { statusOf } from './nova/status.ts';
import { zoneOf } from './nova/views.ts';

export interface ProjectFacts {
  id: string;
  name: string;
  userId: string;
  username: string;
  password: string;
  /** Ids by name. */
  networks: Record<string, string>;
  subnets: Record<string, string>;
  securityGroups: Record<string, string>;
}

/** A copy of what the cloud knows of a server, including what the API hides from a member. */
export interface ServerFacts extends State, Omit<Guest, 'userData'> {
  id: string;
  name: string;
  status: string;
  /** The flavor's name. */
  flavor: string;
  imageId: string;
  zone: string;
  host: string | undefined;
  metadata: Record<string, string>;
  tags: string[];
  /** Decoded. */
  userData: Buffer | undefined;
  schedulerHints: Record<string, unknown>;
  /** The request that made it, as it was sent. */
  createBody: unknown;
  /** The names in its action log, oldest first. */
  actions: string[];
}

export function projectFacts({ networking }: Cloud, { id, name, password, project }: User): ProjectFacts {
  const ids = (rows: { id: string; name: string }[]) =>
    Object.fromEntries(rows.map((row) => [row.name, row.id]));
  return {
    id: project.id,
    name: project.name,
    userId: id,
    username: name,
    password,
    networks: ids(networking.visibleNetworks(project.id)),
    subnets: ids(networking.subnets.ownedBy(project.id)),
    securityGroups: ids(networking.securityGroups.ownedBy(project.id)),
  };
}

export function serverFacts(server: Server): ServerFacts {
  const { id, name, vmState, taskState, powerState, imageId, schedulerHints, createBody, guest } = server;
  return {
    ...{ id, name, vmState, taskState, powerState, imageId, schedulerHints, createBody },
    ...guest,
    status: statusOf(server),
    flavor: server.flavor.name,
    zone: zoneOf(server),
    host: server.host?.name,
    metadata: Object.fromEntries(server.metadata),
    tags: [...server.tags],
    userData: guest.userData === null ? undefined : Buffer.from(guest.userData, 'base64'),
    actions: server.actions.map((action) => action.name),
  };
}
