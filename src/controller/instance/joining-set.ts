import type { ComputeInstance } from '../../api/kinds.ts';
import { isWantedBy } from '../../plan/sets/members.ts';
import { working } from '../../plan/verdict.ts';
import { Cluster, instanceSets, setKeysOf } from '../cluster.ts';
import type { Result } from '../shared/result.ts';
import { release, StatusWriter } from '../shared/status-writer.ts';

const SET_POLL_MS = 1000;

/** For an object that is being deleted: it only lets go of its VM if a set wants that. */
export async function passToSet(
  { client, sets }: Cluster,
  writer: StatusWriter<ComputeInstance>,
): Promise<Result | undefined> {
  const { object } = writer.copy;
  const cached = sets.get(setKeysOf(object)[0] ?? '');
  if (!cached || !isWantedBy(cached, object)) return undefined;

  // Read afresh, since the set's own deletion may be what deletes this object.
  const set = await client.get(instanceSets, cached.metadata);
  if (!set || !isWantedBy(set, object)) return undefined;
  // The set first notes the VM's zone.
  if (set.status?.observedGeneration !== set.metadata.generation)
    return working(
      'Progressing',
      `The VM is about to pass to the ComputeInstanceSet ${set.metadata.name}.`,
      SET_POLL_MS,
    );
  return release(writer, `The VM passes to the ComputeInstanceSet ${set.metadata.name}.`);
}
