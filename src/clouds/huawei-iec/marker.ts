/**
 * A create call takes no tags, metadata or description, so a new VM's name is its marker. One later call gives it
 * its real name, and moves the marker to the end of its description. Both are stored formats.
 */
import { unescape } from 'node:querystring';
import { clusterHash, HASHED_CLUSTER, type Owner } from '../../plan/owner.ts';

/** IEC may put a prefix such as `IEC-ZS01-` before it. */
const IN_NAME = /(?:^|-)dv-([0-9a-f]{24})([0-9a-f]{8})([0-9a-f]{12})([am])$/;
const IN_DESCRIPTION = / ?\[drover:([^\]\s]*)\]/g;

/** It fills the 48 characters that a create call takes. */
export function markerName({ instance, cluster, adopted }: Owner, attemptId: string): string {
  return `dv-${instance}${clusterHash(cluster)}${attemptId}${adopted ? 'a' : 'm'}`;
}

export function ownerInName(name: string): Owner | undefined {
  const [, instance, hash = '', attempt, origin] = IN_NAME.exec(name) ?? [];
  if (instance === undefined) return undefined;
  return { instance, namespace: '', cluster: HASHED_CLUSTER + hash, attempt, adopted: origin === 'a' };
}

/** It has no keys, to leave the user as much room as it can. */
export function markerText(
  { instance, namespace, cluster, attempt = '', adopted }: Owner,
  builtBy = '',
): string {
  const parts = [instance, namespace, cluster, attempt, builtBy, adopted ? 'a' : 'm'];
  return `[drover:${parts.map(encodeURIComponent).join(':')}]`;
}

export const withMarker = (text: string, marker: string) => (text === '' ? marker : `${text} ${marker}`);

/** The marker is found wherever someone's edit has left it. */
export function readDescription(description: string) {
  const [match] = description.matchAll(IN_DESCRIPTION);
  const [instance, namespace = '', cluster = '', attempt, builtBy, origin] = (match?.[1] ?? '')
    .split(':')
    .map((part) => unescape(part));
  const owner: Owner | undefined = instance
    ? { instance, namespace, cluster, attempt: attempt || undefined, adopted: origin === 'a' }
    : undefined;
  return {
    text: description.replace(IN_DESCRIPTION, ''),
    marker: match?.[0].trim(),
    owner,
    builtBy: builtBy || undefined,
  };
}
