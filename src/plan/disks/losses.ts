/** What an operation erases. The words are hashed into plan ids, so they are a stored format. */
import type { Saving } from '../snapshots/model.ts';

export type Loss = LostThing & Saving;

type LostThing =
  /** `isOurs`: Drover made it, for a VM that was not adopted. */
  | { kind: 'bootDisk'; noun: string; name: string; diskId?: string; isOurs: boolean }
  | { kind: 'dataDisk'; noun: string; name?: string; diskId?: string; field?: string; isNamed?: true }
  /** Only the status says that it is empty. */
  | { kind: 'unusedDisk'; noun: string; name: string }
  /** Disks on the VM's host. `isOurs` as above, for a boot disk. */
  | { kind: 'localDisks'; noun: string; vmId: string; isOurs?: boolean }
  | { kind: 'address'; noun: string; name: string };

/** The only kind of loss that an Automatic policy covers. */
export const isOwnBootDiskLoss = (loss: Loss) => 'isOurs' in loss && loss.isOurs === true;

export const distinctLosses = (losses: Loss[]) => [
  ...new Map(losses.map((loss) => [describeLoss(loss), loss])).values(),
];

export const UNSAVED = ', which cannot be saved';

/** For a set, whose approval covers like losses on each member. */
export function describeInGeneral(loss: Loss): string {
  const what =
    loss.kind === 'bootDisk'
      ? `boot ${loss.noun}`
      : loss.kind === 'dataDisk' && loss.field !== undefined
        ? `${loss.noun} of ${loss.field}`
        : loss.noun;
  const isOthers = 'isOurs' in loss && loss.isOurs === false;
  return `each member's ${what}${isOthers ? ' that Drover did not make' : ''}${loss.source ? '' : UNSAVED}`;
}

export function describeLoss(loss: Loss): string {
  switch (loss.kind) {
    case 'bootDisk':
      return `the boot ${loss.noun} ${loss.name}`;
    case 'dataDisk': {
      const { noun, name = '', field, isNamed } = loss;
      if (field === undefined) return `the data ${noun} ${name}`;
      return isNamed ? `the ${noun} ${name} of ${field}` : `the ${noun} of ${field}${name && `, ${name}`}`;
    }
    case 'unusedDisk':
      return `the ${loss.noun} ${loss.name}, made for a VM that never ran`;
    case 'localDisks':
      return `the ${loss.noun} of the VM ${loss.vmId}`;
    case 'address':
      return `the ${loss.noun} ${loss.name}`;
  }
}
