/** Puts changes and power steps in order, so that the guest goes down as little as possible. */
import type { Power, Step } from '../api/operation.ts';
import type { Change, PowerHop } from './cloud.ts';

export type Route = (from: Power, to: Power) => PowerHop[];

/** A state that the VM passes through, and the step that leads into it. */
interface Stop {
  power: Power;
  entry?: Step;
}

export interface Sequence {
  steps: Step[];
  /** Changes that fit no state on the way. A guest is never booted only to change it. */
  deferred: Change[];
  /** The guest boots afresh on the way, which makes a requested reboot needless. */
  reboots: boolean;
}

export function withUndo(step: Step, undo: Step[]): Step {
  return undo.length > 0 ? { ...step, undo: [...(step.undo ?? []), ...undo] } : step;
}

export function isAllowedIn(change: Change, power: Power): boolean {
  return change.steps.every(({ allowedIn }) => allowedIn?.includes(power) ?? true);
}

function stopsOf(hops: PowerHop[], fields: string[]): Stop[] {
  return hops.map(({ to, step }) => ({ power: to, entry: { ...step, fields, leadsTo: to } }));
}

export function powerSteps(route: Route, from: Power, to: Power): Step[] {
  return route(from, to).map(({ step, to: leadsTo }) => ({ ...step, fields: ['powerState'], leadsTo }));
}

/** The states from `from` to `to`, with a detour through Stopped if changes need one or can share one. */
function pathFor(changes: Change[], from: Power, to: Power, route: Route, saves: boolean): Stop[] {
  const direct = [{ power: from }, ...stopsOf(route(from, to), ['powerState'])];
  const passes = (power: Power) => direct.some((stop) => stop.power === power);
  if (passes('Stopped') || !passes('Running')) return direct;

  const stoppable = changes.filter((change) => isAllowedIn(change, 'Stopped'));
  const needingStop = stoppable.filter(
    (change) => (saves && change.erases?.length) || !direct.some(({ power }) => isAllowedIn(change, power)),
  );
  const restarting = stoppable.filter((change) => change.restartsGuest);
  const restarts = new Set(restarting.map((change) => change.steps)).size;
  if (needingStop.length === 0 && restarts < 2) return direct;

  const served = [...needingStop, ...restarting].map(({ field }) => field);
  return [
    { power: from },
    ...stopsOf(route(from, 'Running'), ['powerState']),
    ...stopsOf(route('Running', 'Stopped'), served),
    ...stopsOf(route('Stopped', to), ['powerState']),
  ];
}

function placeOf(change: Change, path: Stop[]): Stop | undefined {
  const allowed = path.filter(({ power }) => isAllowedIn(change, power));
  return (
    (change.impact === 'Live' ? undefined : allowed.find(({ power }) => power === 'Stopped')) ?? allowed[0]
  );
}

export const fieldsOf = ({ field, settles = [] }: Change) => [field, ...settles];

/** Each step once, with the fields that it serves, tied to the state that it was planned for. */
export function stepsOf(changes: Change[], power?: Power): Step[] {
  return [...new Set(changes.flatMap(({ steps }) => steps))].map((step) => ({
    ...step,
    fields: step.fields ?? [
      ...new Set(changes.filter(({ steps }) => steps.includes(step)).flatMap(fieldsOf)),
    ],
    allowedIn: step.allowedIn && (power ? [power] : step.allowedIn),
  }));
}

/** Until a change's own steps begin, an early end takes its preparations back. */
function undoingPreparations(steps: Step[], changes: Change[]): Step[] {
  return changes.reduce((all, { steps: [own], field, undoPreparations = [] }) => {
    const begin = all.findIndex((step) => step.args === own?.args && step.fields?.includes(field));
    return all.map((step, index) => (index < begin ? withUndo(step, undoPreparations) : step));
  }, steps);
}

/** With `saves`, the changes that erase are made while the guest is down, so that its snapshot is whole. */
export function sequence(changes: Change[], from: Power, to: Power, route: Route, saves = false): Sequence {
  const path = pathFor(changes, from, to, route, saves);
  const places = new Map(changes.map((change) => [change, placeOf(change, path)]));
  const madeAt = (stop: Stop | undefined) => changes.filter((change) => places.get(change) === stop);
  const made = path.flatMap(madeAt);
  const steps = path.flatMap((stop) => [
    ...(stop.entry ? [stop.entry] : []),
    ...stepsOf(madeAt(stop), stop.power),
  ]);
  return {
    steps: [
      ...stepsOf(made.map((change) => ({ ...change, steps: change.preparations ?? [] }))),
      ...undoingPreparations(steps, made),
    ],
    deferred: madeAt(undefined),
    reboots: path.some(
      (stop) =>
        stop.power === 'Stopped' || stop.power === 'Shelved' || madeAt(stop).some((c) => c.restartsGuest),
    ),
  };
}
