/** The annotations by which a user asks for something. */
import { ANNOTATIONS } from '../../api/names.ts';
import type { Reconcilable, WorkingCopy } from '../shared/working-copy.ts';

type Annotated = WorkingCopy<Reconcilable & { status?: { handled?: Partial<Record<Request, string>> } }>;
/** Each new value of these has its effect once. */
type Request = 'reconcileAt' | 'rebootAt';

export function annotationOf({ object }: Annotated, name: keyof typeof ANNOTATIONS): string | undefined {
  return object.metadata.annotations?.[ANNOTATIONS[name]];
}

/** The annotation has a value that has not had its effect yet. */
export function isRequested(instance: Annotated, name: Request): boolean {
  const value = annotationOf(instance, name);
  return Boolean(value) && value !== instance.status.handled?.[name];
}

export function markHandled(instance: Annotated, name: Request): void {
  const value = annotationOf(instance, name);
  if (value) instance.update({ handled: { ...instance.status.handled, [name]: value } });
}
