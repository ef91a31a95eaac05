/** `reboot` and `wake`: each asks the operator for something through an annotation. */
import { timeText } from '../../api/calendar.ts';
import { durationMs } from '../../api/duration.ts';
import type { ComputeInstance } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import { keyOf } from '../../kube/resources.ts';
import { annotate, pickTargets, printInstances, withCluster, type TargetFlags } from '../fleet.ts';
import { aside, out } from '../output/terminal.ts';

export interface WakeFlags extends TargetFlags {
  for: string;
}

interface Request {
  annotation: keyof typeof ANNOTATIONS;
  value: string;
  /** Both complete a sentence that begins with the object's name. */
  done: string;
  whyNot(instance: ComputeInstance): string | undefined;
}

function whyUnheard({ metadata, spec }: ComputeInstance): string | undefined {
  if (spec.mode === 'Observe') return 'is only observed.';
  return metadata.annotations?.[ANNOTATIONS.paused] === 'true' ? 'is paused.' : undefined;
}

function ask(names: string[], flags: TargetFlags, request: Request): Promise<number> {
  return withCluster(flags, async (client) => {
    const targets = await pickTargets(client, names, flags);
    const asked = [];
    for (const instance of targets) {
      const refusal = whyUnheard(instance) ?? request.whyNot(instance);
      if (refusal === undefined)
        asked.push(await annotate(client, instance, request.annotation, request.value));
      (refusal !== undefined || flags.output ? aside : out).line(
        `${keyOf(instance.metadata)} ${refusal ?? request.done}`,
      );
    }
    if (flags.output) printInstances(flags.output, asked, names);
    return asked.length === targets.length ? 0 : 1;
  });
}

export function reboot(names: string[], flags: TargetFlags): Promise<number> {
  return ask(names, flags, {
    annotation: 'rebootAt',
    value: new Date().toISOString(),
    done: 'is asked to reboot.',
    whyNot({ status: { powerState, conditions = [] } = {} }) {
      const hasRunOut = conditions.some(({ reason }) => reason === 'RunLimitReached');
      if (powerState === 'Running' || powerState === 'Error' || hasRunOut) return undefined;
      return powerState ? `is ${powerState.toLowerCase()}, so there is nothing to reboot.` : 'has no VM.';
    },
  });
}

export function wake(names: string[], flags: WakeFlags): Promise<number> {
  const until = timeText(Date.now() + durationMs(flags.for));
  return ask(names, flags, {
    annotation: 'awakeUntil',
    value: until,
    done: `is kept running until ${until}.`,
    whyNot: ({ spec }) =>
      spec.powerSchedule ? undefined : 'has no powerSchedule to override. Set its powerState.',
  });
}
