/** The annotations by which a user asks for something. */
import type { ComputeInstance } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { WorkingCopy } from '../shared/working-copy.ts';

type Instance = WorkingCopy<ComputeInstance>;
/** Each new value of these has its effect once. */
type Request = 'reconcileAt' | 'rebootAt';

export function annotationOf({ object }: Instance, name: keyof typeof ANNOTATIONS): string | undefined {
  return object.metadata.annotations?.[ANNOTATIONS[name]];
}

/** The annotation has a value that has not had its effect yet. */
export function isRequested(instance: Instance, name: Request): boolean {
  const value = annotationOf(instance, name);
  return Boolean(value) && value !== instance.status.handled?.[name];
}

export function markHandled(instance: Instance, name: Request): void {
  const value = annotationOf(instance, name);
  if (value) instance.update({ handled: { ...instance.status.handled, [name]: value } });
}
