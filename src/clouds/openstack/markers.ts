/** Where OpenStack's resources carry our marker: servers and volumes in metadata, ports and addresses in a description. */
import { MARKER_KEYS, type Owner } from '../../plan/owner.ts';

export function descriptionMarker({ instance, cluster }: Owner): string {
  return `${MARKER_KEYS.instance}=${instance} ${MARKER_KEYS.cluster}=${cluster}`;
}

export function markerIn(description = ''): Record<string, string> {
  return Object.fromEntries(description.split(' ').map((pair) => pair.split('=', 2) as [string, string]));
}

/** Some images and providers keep the guest's password in this key. */
export const PASSWORD_KEY = 'admin_pass';
