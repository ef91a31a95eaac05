/** Where OpenStack's resources carry our marker: servers and volumes in metadata, ports and addresses in a description. */
import { MARKER_KEYS, MARKER_PREFIX, markerOf, type Owner } from '../../plan/owner.ts';

/** The operation that made a volume, or last built a server's disk. */
export const OPERATION_KEY = `${MARKER_PREFIX}operation`;

/** A volume's name in `dataDisks`, or one of those below, which no data disk can be called. */
export const DISK_KEY = `${MARKER_PREFIX}disk`;
export const BOOT_DISK = '_boot';
/** A boot volume that outlived its object. It is never deleted, unless a new VM boots from it first. */
export const PARKED_DISK = '_parked';
/** A volume that has become the user's. It is used or deleted again only if a spec names it by id. */
export const KEPT_DISK = '_kept';

export function volumeMarker({ instance, namespace, cluster }: Owner): Record<string, string> {
  return markerOf({ instance, namespace, cluster });
}

export function descriptionMarker({ instance, cluster }: Owner): string {
  return `${MARKER_KEYS.instance}=${instance} ${MARKER_KEYS.cluster}=${cluster}`;
}

/** Some images and providers keep the guest's password in this key. */
export const PASSWORD_KEY = 'admin_pass';

export function withoutMarker(metadata: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => !key.startsWith(MARKER_PREFIX)));
}
