import type { Condition } from '../../api/conditions.ts';
import type { EventInput } from '../../kube/events.ts';
import { keyOf, type KubeObject, type TypeMeta } from '../../kube/resources.ts';

/** An object of one of our kinds. Every field of its status is optional. */
export interface Reconcilable extends KubeObject, TypeMeta {
  metadata: KubeObject['metadata'] & { generation: number };
  status?: { observedGeneration?: number; conditions?: Condition[] };
}

export type StatusOf<T extends Reconcilable> = NonNullable<T['status']>;

/** An object, with the status and the Events that a reconcile is preparing for it. Only a `StatusWriter` stores them. */
export class WorkingCopy<T extends Reconcilable> {
  readonly key: string;
  /** The spec and annotations that are acted on, whatever is stored meanwhile. */
  readonly object: T;
  status: StatusOf<T>;
  readonly #events: EventInput[] = [];

  constructor(object: T) {
    this.key = keyOf(object.metadata);
    this.object = object;
    this.status = { ...object.status };
  }

  get isTerminating(): boolean {
    return this.object.metadata.deletionTimestamp !== undefined;
  }

  update(changes: StatusOf<T>): void {
    this.status = { ...this.status, ...changes };
  }

  /** It is recorded once the status is stored. */
  addEvent(event: EventInput): void {
    this.#events.push(event);
  }

  takeEvents(): EventInput[] {
    return this.#events.splice(0);
  }
}
