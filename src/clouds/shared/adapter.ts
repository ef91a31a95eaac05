import type { Step } from '../../api/operation.ts';
import type { Call, Progress, Receipt, StepContext, Vm } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';
import type { Action, Behaviour } from './actions.ts';

/** The half of a cloud that carries steps out, by handing each to the action that it names. */
export abstract class Adapter<Session, V extends Vm> {
  protected abstract readonly actions: Action<Session, V, never>[];
  protected abstract readonly session: Session;

  async check(step: Step, context: StepContext<V>): Promise<Progress> {
    return this.#actionOf(step).check(this.session, step.args, context);
  }

  async send(step: Step, call: Call<V>): Promise<Receipt> {
    return this.#actionOf(step).send(this.session, step.args, call);
  }

  #actionOf(step: Step): Behaviour<Session, V, unknown> {
    const action = this.actions.find(({ name }) => name === step.action);
    if (action) return action;
    throw new CloudError(
      'unavailable',
      `A newer release of Drover began the step "${step.action}". Upgrade again.`,
    );
  }
}
