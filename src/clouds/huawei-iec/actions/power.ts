import type { Power, Step } from '../../../api/operation.ts';
import type { PowerHop } from '../../../plan/cloud.ts';
import * as is from '../../shared/schema.ts';
import type { Request } from '../client.ts';
import type { IecVm } from '../server.ts';
import { vmAction, whenShown } from './action.ts';

const VERBS = {
  start: { to: 'Running', phase: 'Starting' },
  stop: { to: 'Stopped', phase: 'Stopping' },
} satisfies Record<string, { to: Power; phase: string }>;

type Verb = keyof typeof VERBS;

function batchOfOne(verb: string, { id }: IecVm, type?: 'SOFT' | 'HARD'): Request {
  return { method: 'POST', path: 'cloudservers/action', body: { [verb]: { servers: [{ id }], type } } };
}

const setPower = vmAction('setPower', is.shape({ verb: is.keyOf(VERBS) }), {
  progress: ({ verb }, context) => whenShown(context.vm.power === VERBS[verb].to, context),
  request: ({ verb }, { vm }) => batchOfOne(`os-${verb}`, vm),
});

export const powerStep = (verb: Verb, from?: Power): Step =>
  setPower.step({ verb }, { summary: `${verb} the VM`, phase: VERBS[verb].phase, allowedIn: from && [from] });

/** It leaves no trace, so it is done once it is accepted and the VM runs. */
const reboot = vmAction('reboot', is.nothing, {
  progress: (_args, context) =>
    whenShown(context.acceptedForMs !== undefined && context.vm.power === 'Running', context),
  request: (_args, { vm }) => batchOfOne('reboot', vm, vm.power === 'Error' ? 'HARD' : 'SOFT'),
});

export const rebootStep = (): Step =>
  reboot.step({}, { summary: 'reboot the VM', allowedIn: ['Running', 'Error'], once: true });

export function powerRoute(from: Power, to: Power): PowerHop[] {
  if (to === 'Stopped' && (from === 'Running' || from === 'Error'))
    return [{ to, step: powerStep('stop', from) }];
  if (to === 'Running' && from === 'Stopped') return [{ to, step: powerStep('start', from) }];
  return to === 'Running' && from === 'Error' ? [{ to, step: rebootStep() }] : [];
}
