/** Gives a VM that exists restored data disks in place of those that it has. */
import type { Change, Ref } from '../cloud.ts';
import { withUndo } from '../sequence.ts';
import { RESTORE_FIELD, restoreDifference } from '../snapshots/restore.ts';
import { deleteUnused, detachWhileDown, retireDisks, sharedDiskObstacles } from './deletion.ts';
import { erasedByRestore, lossOf } from './erasure.ts';
import type { DiskEntry, Provisioner } from './model.ts';
import { diskFor, formerDisk } from './ownership.ts';
import { attachmentFor, labelOf, prepareDataDisk, reattach } from './provision.ts';

/** The restored disk is ready before the old one leaves, and takes its place. */
function restoreDataDisk(
  provisioner: Provisioner,
  entry: DiskEntry,
): Pick<Change, 'preparations' | 'steps' | 'erases'> & { ref: Ref } {
  const { diff } = provisioner;
  const present = diskFor(provisioner, entry);
  const old = present?.attachment ? present : formerDisk(provisioner, entry.role);
  const erased = erasedByRestore(provisioner, entry);
  const { ref, steps: preparations } = diff.serving([RESTORE_FIELD], () => {
    diff.obstacles.push(...sharedDiskObstacles(provisioner, erased));
    return prepareDataDisk(provisioner, entry);
  });
  const attach = provisioner.attach(
    attachmentFor(provisioner, entry, ref, old?.attachment),
    `attach ${labelOf(provisioner, entry)}`,
  );
  const swap = old
    ? [
        { ...detachWhileDown(provisioner, old), erases: true },
        { ...attach, undo: [reattach(provisioner, old)] },
      ]
    : [{ ...attach, erases: erased.length > 0 || undefined }];
  return {
    ref,
    preparations,
    steps: [...swap, ...retireDisks(provisioner, erased)],
    erases: erased.map((disk) => lossOf(provisioner, disk)),
  };
}

/** An operation that ends early deletes the restored disks that the VM has not got yet. */
export function restoreDataDisks(provisioner: Provisioner, entries: DiskEntry[]): void {
  const { diff, intent } = provisioner;
  if (entries.length === 0) return;
  if (diff.replacing.length > 0) {
    if (!diff.isReplacing(RESTORE_FIELD)) diff.replace(restoreDifference(intent));
    return;
  }
  const parts = entries.map((entry) => restoreDataDisk(provisioner, entry));
  const unused = (from: number, to?: number) =>
    parts.slice(from, to).map(({ ref }) => deleteUnused(provisioner, ref));
  diff.change({
    ...restoreDifference(intent),
    impact: 'Rebuild',
    preparations: parts.flatMap(({ preparations = [] }, index) =>
      preparations.map((step) => withUndo(step, unused(0, index))),
    ),
    undoPreparations: unused(0),
    steps: parts.flatMap(({ steps }, index) =>
      steps.map((step) => withUndo(step, unused(step.fields ? index + 1 : index))),
    ),
    erases: parts.flatMap(({ erases = [] }) => erases),
  });
}
