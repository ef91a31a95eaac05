import type { Step } from '../../api/operation.ts';
import type { Call, Progress, Receipt, StepContext, Vm } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';
import type { Action, Behaviour } from './actions.ts';
import { parse } from './parse.ts';

/** The half of a cloud that carries steps out, by handing each to the action that it names. */
export abstract class Adapter<Session, V extends Vm> {
  protected abstract readonly actions: Action<Session, V, never>[];
  protected abstract readonly session: Session;

  async check(step: Step, context: StepContext<V>): Promise<Progress> {
    const { action, args } = this.#parse(step);
    return action.check(this.session, args, context);
  }

  async send(step: Step, call: Call<V>): Promise<Receipt> {
    const { action, args } = this.#parse(step);
    return action.send(this.session, args, call);
  }

  #parse(step: Step): { action: Behaviour<Session, V, unknown>; args: unknown } {
    const action = this.actions.find(({ name }) => name === step.action);
    if (!action)
      throw new CloudError(
        'unavailable',
        `A newer release of Drover began the step "${step.action}". Upgrade again.`,
      );
    const malformed = (problem: string) =>
      new CloudError(
        'unavailable',
        `The stored step "${step.action}" cannot be run: ${problem}. Undo any edit of status.operation, or upgrade again if a newer release of Drover began it.`,
      );
    // Parsing changes its input, and this one belongs to the status.
    return { action, args: parse(action.schema, structuredClone(step.args), 'args', malformed) };
  }
}
