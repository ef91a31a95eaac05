import type { InstanceSpec } from '../../../api/instance-spec.ts';
import type { Power, Step } from '../../../api/operation.ts';
import type { PowerHop } from '../../../plan/cloud.ts';
import { hopsBy, type PowerVerbs } from '../../shared/power.ts';
import * as is from '../../shared/schema.ts';
import { vmAction } from './action.ts';

const VERBS = {
  start: { from: 'Stopped', to: 'Running', phase: 'Starting' },
  stop: { from: 'Running', to: 'Stopped', phase: 'Stopping' },
  suspend: { from: 'Running', to: 'Suspended', phase: 'Suspending' },
  resume: { from: 'Suspended', to: 'Running', phase: 'Resuming' },
} satisfies PowerVerbs<string>;

type Verb = keyof typeof VERBS;

const setPower = vmAction('setPower', is.shape({ verb: is.keyOf(VERBS), 'discardsLocalSsds?': is.flag }), {
  isDone: ({ verb }, { vm }) => vm.power === VERBS[verb].to,
  call({ verb, discardsLocalSsds = false }, { vm }) {
    const leavesSsds = VERBS[verb].from === 'Running' && vm.localSsds.length > 0;
    return { verb, query: { discardLocalSsd: leavesSsds ? discardsLocalSsds : undefined } };
  },
});

/** Every way leads through Running, so a suspended guest shuts down in good order. */
export function powerRoute(from: Power, to: Power, _zone?: string, spec?: InstanceSpec): PowerHop[] {
  const discardsLocalSsds = spec?.gce?.localSsdOnStop === 'Discard' || undefined;
  const hop = hopsBy<Verb>(VERBS, {
    step: ({ verb }, details) => setPower.step({ verb, discardsLocalSsds }, details),
  });
  return from === to ? [] : [...hop(from, 'Running'), ...hop('Running', to)];
}

const reset = vmAction('reset', is.nothing, { call: () => ({ verb: 'reset' }) });

export const resetStep = (): Step =>
  reset.step({}, { summary: 'reset the VM', allowedIn: ['Running'], once: true });
