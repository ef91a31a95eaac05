/** The labels on the volumes, NICs and public IPs that Drover makes. */
import { digest } from '../../plan/digest.ts';
import { MARKER_KEYS, MARKER_PREFIX } from '../../plan/owner.ts';
import type { Edits } from '../shared/edits.ts';
import { DISK_KEY, OPERATION_KEY } from '../shared/markers.ts';

/** Values of DISK_KEY that no data disk can be called. A label here cannot begin with an underscore, as elsewhere. */
export const BOOT_VOLUME = 'Boot';
/** A volume that has become the user's. It is used or deleted again only if a spec names it by id. */
export const KEPT_VOLUME = 'Kept';

/** Tells apart the things that one operation makes. */
export const PART_KEY = `${MARKER_PREFIX}part`;

/** `field` is the part of the spec that the thing is made for. */
export const partOf = (field: string) => digest(field);

export const UNMARKING: Edits = Object.fromEntries(
  [...Object.values(MARKER_KEYS), OPERATION_KEY, PART_KEY, DISK_KEY].map((key) => [key, null]),
);
