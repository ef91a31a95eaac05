import type { Power, Step } from '../../../api/operation.ts';
import type { PowerHop } from '../../../plan/cloud.ts';
import { vmAction } from './action.ts';

const VERBS = {
  start: { from: 'Stopped', to: 'Running', phase: 'Starting' },
  stop: { from: 'Running', to: 'Stopped', phase: 'Stopping' },
  suspend: { from: 'Running', to: 'Suspended', phase: 'Suspending' },
  resume: { from: 'Suspended', to: 'Running', phase: 'Resuming' },
} satisfies Record<string, { from: Power; to: Power; phase: string }>;

type Verb = keyof typeof VERBS;

export const setPower = vmAction<{ verb: Verb }>('setPower', {
  isDone: ({ verb }, { vm }) => vm.power === VERBS[verb].to,
  call({ verb }, { vm, spec }) {
    const leavesSsds = VERBS[verb].from === 'Running' && vm.localSsds.length > 0;
    return {
      verb,
      query: { discardLocalSsd: leavesSsds ? spec.gce?.localSsdOnStop === 'Discard' : undefined },
    };
  },
});

function hop(from: Power, to: Power): PowerHop[] {
  return (Object.keys(VERBS) as Verb[])
    .filter((verb) => VERBS[verb].from === from && VERBS[verb].to === to)
    .map((verb) => ({
      to,
      step: setPower.step(
        { verb },
        { summary: `${verb} the VM`, phase: VERBS[verb].phase, allowedIn: [from] },
      ),
    }));
}

/** Every way leads through Running, so a suspended guest shuts down in good order. */
export function powerRoute(from: Power, to: Power): PowerHop[] {
  return from === to ? [] : [...hop(from, 'Running'), ...hop('Running', to)];
}

export const reset = vmAction<object>('reset', { call: () => ({ verb: 'reset' }) });

export const resetStep = (): Step =>
  reset.step({}, { summary: 'reset the VM', allowedIn: ['Running'], once: true });
