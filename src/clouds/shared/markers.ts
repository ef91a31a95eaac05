/** What Drover writes on VMs and disks besides their owner. */
import { MARKER_KEYS, MARKER_PREFIX, markerOf, type Owner } from '../../plan/owner.ts';

/** The operation that made a disk, or last wrote a VM's boot disk. */
export const OPERATION_KEY = `${MARKER_PREFIX}operation`;

/** A disk's name in `dataDisks`, or one of those below, which no data disk can be called. */
export const DISK_KEY = `${MARKER_PREFIX}disk`;
export const BOOT_DISK = '_boot';
/** A disk that has become the user's. It is used or deleted again only if a spec names it by id. */
export const KEPT_DISK = '_kept';

/** The edits that leave a VM with this marker, and with no key of an earlier one. */
export function markerEdits(owner: Owner): Record<string, string | null> {
  const marker = markerOf(owner);
  return Object.fromEntries(Object.values(MARKER_KEYS).map((key) => [key, marker[key] ?? null]));
}

/** A disk outlives the create call and the adoption that a VM's marker tells of. */
export function diskMarker({ instance, namespace, cluster }: Owner): Record<string, string> {
  return markerOf({ instance, namespace, cluster });
}

export function withoutMarker(entries: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(entries).filter(([key]) => !key.startsWith(MARKER_PREFIX)));
}
