import { randomUUID } from 'node:crypto';
import type { Process } from '../../simulator/timers.ts';
import type { Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { POWER, type ActionEvent, type InstanceAction, type Server, type State } from './model.ts';

export type HypervisorStep =
  'spawn' | 'power_off' | 'power_on' | 'migrate' | 'finish_migration' | 'snapshot' | 'destroy';

const MAX_DELAY_SECONDS = 120;
const ACTIONS_KEPT = 1000;

/** Who asked for a task. */
export type Origin = Pick<Call, 'cloud' | 'requestId' | 'userId'>;

/** For the work that Nova starts by itself. */
export function periodicTask(cloud: Cloud): Origin {
  return { cloud, requestId: `req-${randomUUID()}`, userId: '' };
}

/** One action on a server: its entry in the action log, and the moves that its process is made of. */
export class Task {
  readonly cloud: Cloud;
  readonly server: Server;
  readonly #action: InstanceAction;
  #hasVanished = false;

  constructor({ cloud, requestId, userId }: Origin, server: Server, name: string) {
    const now = cloud.clock.now();
    this.cloud = cloud;
    this.server = server;
    this.#action = { name, requestId, userId, startedAtMs: now, updatedAtMs: now, failed: false, events: [] };
    server.actions.push(this.#action);
    if (server.actions.length > ACTIONS_KEPT) server.actions.shift();
  }

  /** Runs `process` in place of whatever the server was doing. */
  start(process: (task: Task) => Process): void {
    this.server.abandonTask?.();
    this.server.abandonTask = this.cloud.timers.run(this.#toEnd(process(this)));
  }

  /** Runs `process` beside the server's task, as attaching and detaching do. */
  startAside(process: (task: Task) => Process): void {
    this.cloud.timers.run(this.#toEnd(process(this)));
  }

  /** For an action that is over by the time Nova replies. */
  completeAtOnce(event: string): void {
    this.event(event);
    this.finishEvent('Success');
  }

  /** Starts the next event of the action. */
  event(name: string): void {
    this.finishEvent('Success');
    this.#action.events.push({ name, startedAtMs: this.cloud.clock.now() });
  }

  set(state: Partial<State>): void {
    Object.assign(this.server, state, { updatedAtMs: this.cloud.clock.now() });
  }

  /** Spends one phase in each of these task states. */
  *pass(...taskStates: (string | null)[]): Process {
    for (const taskState of taskStates) {
      this.set({ taskState });
      yield this.cloud.settings.stepMs;
    }
  }

  /** Has the hypervisor take a step, steered by the server's metadata. Gives the error if it fails. */
  *hypervisor(step: HypervisorStep): Process<string | undefined> {
    const { metadata } = this.server;
    const fails = metadata.get('sandbox_fail')?.split(',').includes(step);
    const delaySeconds = Math.min(Number(metadata.get('sandbox_delay')), MAX_DELAY_SECONDS);
    if (delaySeconds > 0) yield delaySeconds * 1000;
    return fails ? `sandbox_fail asked for ${step} to fail` : undefined;
  }

  /** The guest starts and the server comes to rest. */
  boot(): void {
    this.server.guest.boots += 1;
    this.server.guestMissing = false;
    this.set({ vmState: 'active', taskState: null, powerState: POWER.running });
  }

  /** Fails and leaves the server as it was. Only the action log tells a member, and it gives no reason. */
  giveUp(): void {
    this.markFailed();
    this.set({ taskState: null });
  }

  /** Fails and leaves the server in ERROR. A failed spawn does not mark its action, hence `quietly`. */
  breakServer(message: string, { quietly = false } = {}): void {
    if (quietly) this.finishEvent('Error');
    else this.markFailed();
    this.server.fault = { code: 500, message, createdAtMs: this.cloud.clock.now() };
    this.set({ vmState: 'error', taskState: null });
  }

  /** A timeout that Nova does not catch. The server comes to rest with no fault, and the event never ends. */
  vanish(): void {
    this.#hasVanished = true;
    this.set({ taskState: null });
  }

  markFailed(): void {
    this.#action.failed = true;
    this.finishEvent('Error');
  }

  *#toEnd(process: Process): Process {
    yield* process;
    if (!this.#hasVanished) this.finishEvent('Success');
  }

  finishEvent(result: ActionEvent['result']): void {
    const event = this.#action.events.at(-1);
    if (!event || event.result) return;
    event.result = result;
    event.finishedAtMs = this.#action.updatedAtMs = this.cloud.clock.now();
  }
}
