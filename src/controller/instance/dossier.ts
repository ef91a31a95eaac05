import type { InstanceStatus } from '../../api/instance-status.ts';
import type { ComputeInstance } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { EventInput } from '../../kube/events.ts';
import { keyOf } from '../../kube/resources.ts';

/** One ComputeInstance, and its status as that is being worked on. It stores nothing. */
export class Dossier {
  readonly key: string;
  /** The spec and annotations that are acted on, whatever is stored meanwhile. */
  readonly object: ComputeInstance;
  status: InstanceStatus;
  /** Events to record once the status is stored. */
  protected readonly news: EventInput[] = [];

  constructor(object: ComputeInstance) {
    this.key = keyOf(object.metadata);
    this.object = object;
    this.status = { ...object.status };
  }

  get isTerminating(): boolean {
    return this.object.metadata.deletionTimestamp !== undefined;
  }

  annotation(name: keyof typeof ANNOTATIONS): string | undefined {
    return this.object.metadata.annotations?.[ANNOTATIONS[name]];
  }

  /** The annotation has a value that has not had its effect yet. */
  isAsked(name: 'reconcileAt' | 'rebootAt'): boolean {
    return Boolean(this.annotation(name)) && this.annotation(name) !== this.status.handled?.[name];
  }

  markHandled(name: 'reconcileAt' | 'rebootAt'): void {
    const value = this.annotation(name);
    if (value) this.update({ handled: { ...this.status.handled, [name]: value } });
  }

  update(changes: InstanceStatus): void {
    this.status = { ...this.status, ...changes };
  }

  announce(event: EventInput): void {
    this.news.push(event);
  }
}
