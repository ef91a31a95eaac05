import type { Power, Step } from '../../../api/operation.ts';
import type { PowerHop } from '../../../plan/cloud.ts';
import { hopsBy } from '../../shared/power.ts';
import { DONE, PENDING, UNSENT } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import { SINCE } from '../features.ts';
import { zoneOf } from '../resolve.ts';
import type { Server } from '../server.ts';
import { serverAction, submitServerAction } from './action.ts';
import { brokenBy, failureIn, isInMotion, notThereYet, readActionLog } from './outcome.ts';

const VERBS = {
  start: { body: { 'os-start': null }, from: ['Stopped'], to: 'Running', phase: 'Starting' },
  stop: { body: { 'os-stop': null }, from: ['Running', 'Error'], to: 'Stopped', phase: 'Stopping' },
  shelve: {
    body: { shelve: null },
    from: ['Running', 'Stopped', 'Suspended', 'Paused'],
    to: 'Shelved',
    phase: 'Shelving',
  },
  unshelve: { body: { unshelve: null }, from: ['Shelved'], to: 'Running', phase: 'Unshelving' },
  suspend: { body: { suspend: null }, from: ['Running'], to: 'Suspended', phase: 'Suspending' },
  resume: { body: { resume: null }, from: ['Suspended'], to: 'Running', phase: 'Resuming' },
  pause: { body: { pause: null }, from: ['Running'], to: 'Paused', phase: 'Pausing' },
  unpause: { body: { unpause: null }, from: ['Paused'], to: 'Running', phase: 'Resuming' },
  'hard-reboot': { body: { reboot: { type: 'HARD' } }, from: ['Error'], to: 'Running', phase: 'Rebooting' },
} satisfies Record<string, { body: object; from: Power[]; to: Power; phase: string }>;

type Verb = keyof typeof VERBS;

const setPower = serverAction('setPower', is.shape({ verb: is.keyOf(VERBS), 'zone?': is.text }), {
  check(api, { verb }, context) {
    const { vm } = context;
    // A shelved server is only at rest once Nova has freed its host, or has decided to do so later.
    const isThere = vm.power === VERBS[verb].to && (vm.activity.kind === 'idle' || vm.task === undefined);
    return isThere && !isInMotion(vm) ? DONE : notThereYet(api, context);
  },
  async send(api, { verb, zone }, call) {
    const mayChooseZone =
      zone !== undefined &&
      call.vm.raw.status === 'SHELVED_OFFLOADED' &&
      (await api.identity()).microversion >= SINCE.unshelveZone;
    return submitServerAction(
      api,
      call,
      mayChooseZone ? { unshelve: { availability_zone: zone } } : VERBS[verb].body,
    );
  },
});

/** Every state is one call away from Running, and from there every other is. */
export function powerRoute(from: Power, to: Power, zone?: string): PowerHop[] {
  if (from === to || to === 'Error') return [];
  const hop = hopsBy<Verb>(VERBS, {
    step: ({ verb }, details) =>
      setPower.step({ verb, zone: verb === 'unshelve' ? zoneOf(zone) : undefined }, details),
  });
  const direct = hop(from, to);
  return direct.length > 0 ? direct : [...hop(from, 'Running'), ...hop('Running', to)];
}

/** Nova attaches a server's volumes afresh when it unshelves it, and from then on keeps it in the zone that was named. */
export function shelvingAndBack(power: Power, zone: string | undefined): Step[] {
  const hops = [...powerRoute(power, 'Shelved'), ...powerRoute('Shelved', power, zone)];
  // After some tasks a stopped server is shown running for a moment.
  return hops.map(({ step, to }) => ({
    ...step,
    leadsTo: to,
    allowedIn: to === 'Shelved' ? ['Running', 'Stopped'] : step.allowedIn,
  }));
}

/** A reboot leaves no trace on the server. `after` is the newest entry of its log when this was planned. */
const reboot = serverAction('reboot', is.shape({ type: is.oneOf('SOFT', 'HARD'), 'after?': is.text }), {
  async check(api, { after }, context) {
    const { vm, attempt, acceptedForMs } = context;
    if (!attempt) return UNSENT;
    if (isInMotion(vm)) return PENDING;
    const log = await readActionLog(api, vm.id);
    const known = log.findIndex((entry) => entry.request_id === after);
    const ours = (known < 0 ? log : log.slice(0, known)).findLast((entry) => entry.action === 'reboot');
    if (!ours && acceptedForMs === undefined) return UNSENT;
    return vm.power === 'Error' ? brokenBy(context) : (failureIn(ours, context) ?? DONE);
  },
  send: (api, { type }, call) => submitServerAction(api, call, { reboot: { type } }),
});

/** A guest that is not running is left so. */
export function rebootSteps({ power }: Server, after: string | undefined): Step[] {
  if (power !== 'Running' && power !== 'Error') return [];
  const type = power === 'Error' ? 'HARD' : 'SOFT';
  return [reboot.step({ type, after }, { summary: 'reboot the VM', allowedIn: [power], once: true })];
}
