/** Looks up the snapshot of a `restoreFrom` that has yet to have its effect. */
import { keyOf } from '../../kube/resources.ts';
import type { Intent, Obstacle } from '../../plan/cloud.ts';
import { missingSnapshot, resolveRestore, wantsRestore, withRestore } from '../../plan/snapshots/restore.ts';
import { instanceSnapshots } from '../cluster.ts';
import { ReconcileContext } from './context.ts';

/** The intent to plan with. With an obstacle, it is the one without the restore, and the edit is held whole. */
export async function intentWithRestore(
  context: ReconcileContext,
  intent: Intent,
): Promise<{ intent: Intent; obstacles: Obstacle[] }> {
  const { client, account } = context.sources;
  const name = intent.spec.restoreFrom?.snapshot;
  if (name === undefined || !wantsRestore(intent) || context.policy.observeOnly)
    return { intent, obstacles: [] };

  const { namespace } = context.owner;
  const found =
    resolveRestore(intent.spec, await context.snapshots(true)) ??
    missingSnapshot(name, keyOf(account.metadata), await client.get(instanceSnapshots, { namespace, name }));
  return 'copies' in found
    ? { intent: withRestore(intent, found), obstacles: [] }
    : { intent, obstacles: [found] };
}
