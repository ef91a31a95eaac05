/** Leftovers of a kind that takes no marker. Only the status of the object that may have made one tells of it. */
import type { ComputeInstance } from '../../api/kinds.ts';
import type { Cloud, Unmarked } from '../../plan/cloud.ts';
import type { Claims } from '../../plan/leftovers.ts';

/** `objects` are those of the cloud's account. */
export async function unmarkedLeftovers(
  cloud: Cloud,
  objects: ComputeInstance[],
  claims: Claims,
): Promise<(Unmarked & { object: ComputeInstance })[]> {
  const leftovers = new Map<string, Unmarked & { object: ComputeInstance }>();
  for (const object of objects) {
    const ids = object.status?.unmarked;
    for (const each of (ids && (await cloud.findUnmarked?.(ids))) ?? [])
      if (!claims.ids.has(each.id)) leftovers.set(each.id, { ...each, object });
  }
  return [...leftovers.values()];
}
