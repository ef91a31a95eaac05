/** The labels on the volumes, NICs and public IPs that Drover makes. */
import { digest } from '../../plan/digest.ts';
import { BOOT_DISK, KEPT_DISK } from '../../plan/disks/roles.ts';
import { MARKER_KEYS, MARKER_PREFIX } from '../../plan/owner.ts';
import type { Edits } from '../shared/edits.ts';
import { DISK_KEY, OPERATION_KEY } from '../shared/markers.ts';

/** A label here cannot begin with an underscore, as these roles do elsewhere. No data disk can be called so either. */
const ROLE_LABELS = new Map([
  [BOOT_DISK, 'Boot'],
  [KEPT_DISK, 'Kept'],
]);

export const labelOfRole = (role: string) => ROLE_LABELS.get(role) ?? role;
export const roleOfLabel = (label: string) =>
  [...ROLE_LABELS].find(([, each]) => each === label)?.[0] ?? label;

/** Tells apart the things that one operation makes. */
export const PART_KEY = `${MARKER_PREFIX}part`;

/** `field` is the part of the spec that the thing is made for. */
export const partOf = (field: string) => digest(field);

export const UNMARKING: Edits = Object.fromEntries(
  [...Object.values(MARKER_KEYS), OPERATION_KEY, PART_KEY, DISK_KEY].map((key) => [key, null]),
);
