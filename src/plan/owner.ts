import { digest } from './digest.ts';

/** Whose a VM, disk or address is. The cloud carries it, so it outlives any status. */
export interface Owner {
  /** A hash of the fleet, and the object's namespace and name. */
  instance: string;
  namespace: string;
  cluster: string;
  /** The create call that made the VM. Unset if we did not make it. */
  attempt?: string;
  adopted?: boolean;
}

export const MARKER_PREFIX = 'drover-';

export const MARKER_KEYS = {
  instance: `${MARKER_PREFIX}instance`,
  namespace: `${MARKER_PREFIX}namespace`,
  cluster: `${MARKER_PREFIX}cluster`,
  attempt: `${MARKER_PREFIX}attempt`,
  adopted: `${MARKER_PREFIX}adopted`,
} as const;

export function instanceHash(fleet: string, namespace: string, name: string): string {
  return digest([fleet, namespace, name], 24);
}

export function markerOf(owner: Owner): Record<string, string> {
  return {
    [MARKER_KEYS.instance]: owner.instance,
    [MARKER_KEYS.namespace]: owner.namespace,
    [MARKER_KEYS.cluster]: owner.cluster,
    ...(owner.attempt !== undefined && { [MARKER_KEYS.attempt]: owner.attempt }),
    ...(owner.adopted && { [MARKER_KEYS.adopted]: 'true' }),
  };
}

export function ownerIn(marker: Record<string, string>): Owner | undefined {
  const instance = marker[MARKER_KEYS.instance];
  if (instance === undefined) return undefined;
  return {
    instance,
    namespace: marker[MARKER_KEYS.namespace] ?? '',
    cluster: marker[MARKER_KEYS.cluster] ?? '',
    attempt: marker[MARKER_KEYS.attempt],
    adopted: marker[MARKER_KEYS.adopted] === 'true',
  };
}

export function ownerKey(owner: Owner): string {
  return `${owner.cluster}/${owner.instance}`;
}

/** Begins the `cluster` or `namespace` of a marker that has room only for a hash of it. */
export const HASHED = '#';

export const hashedName = (name: string) => HASHED + digest(name, 8);

export const standsFor = (found: string, name: string) => found === name || found === hashedName(name);

export const isSameCluster = (found: Owner, us: Owner) => standsFor(found.cluster, us.cluster);

export function isSameOwner(found: Owner | undefined, us: Owner): boolean {
  return found?.instance === us.instance && isSameCluster(found, us);
}
