/** The name, the description, and the marker that lives in one or the other. */
import type { Step } from '../../../api/operation.ts';
import { OWNER_FIELD } from '../../../plan/cloud.ts';
import { MARKING_APPROVAL, MARKING_RESTORE } from '../../shared/markers.ts';
import { update } from '../actions/update.ts';
import { IMPACTS } from '../impacts.ts';
import { isMarkerOf } from '../marker.ts';
import type { Diff, VmDiff } from '../observe.ts';
import { isName } from './limits.ts';

/** Undefined if it is not managed. */
function wantedDescription(diff: Diff): string | undefined {
  return diff.intent.spec.description ?? (diff.isRemoved('description') ? '' : undefined);
}

function realName({ intent, observed: { vm } }: Diff): string {
  return intent.spec.name ?? (vm && !vm.hasMarkerName ? vm.raw.name : intent.objectName);
}

export function compareIdentity(diff: VmDiff): void {
  const { vm, intent } = diff.observed;
  const name = realName(diff);
  const isRenamed = name !== vm.raw.name && isName(name);
  const endsCreation = vm.hasMarkerName && isRenamed;
  const description = wantedDescription(diff);
  if (endsCreation || !isMarkerOf(vm.marker, intent.owner, vm.builtBy)) {
    // A description that the spec shortens may be what makes room for the marker.
    const isShorter = diff.isCompared('description') && (description ?? vm.text).length < vm.text.length;
    const step = update.step(
      { name: endsCreation ? name : undefined, description: isShorter ? description : undefined },
      { summary: "write Drover's marker on the VM" },
    );
    diff.changes.push({ field: OWNER_FIELD, impact: 'Live', steps: [step] });
  }
  if (isRenamed && !endsCreation) {
    const steps = [update.step({ name }, { summary: 'rename the VM' })];
    diff.change({ field: 'name', from: vm.raw.name, to: name, impact: IMPACTS.name, steps });
  }
  if (description !== undefined && description !== vm.text) {
    const steps = [update.step({ description }, { summary: "set the VM's description" })];
    diff.change({
      field: 'description',
      from: vm.text,
      to: description,
      impact: IMPACTS.description,
      steps,
    });
  }
}

/** The description has no room for a plan id. A new operation's id in the marker shows an older status just as well. */
export const markApproval = (): Step => update.step({ stamps: true }, { summary: MARKING_APPROVAL });

/** Nor has it room for a restore. After a lost status, one that is still in the spec asks for approval again. */
export const markRestore = (): Step => update.step({ stamps: true }, { summary: MARKING_RESTORE });

/** Follows a create call. What the spec leaves open comes from the VM that is replaced. */
export function naming(diff: Diff): Step {
  const name = realName(diff);
  const description = wantedDescription(diff) ?? diff.observed.vm?.text;
  return update.step(
    { name: isName(name) ? name : undefined, description, stamps: true },
    { summary: 'give the VM its name, and move the marker to its description' },
  );
}
