import type { HttpReply } from '../../../http/client.ts';
import { CloudError } from '../../../plan/errors.ts';
import { jsonObjectOf } from '../../shared/transport.ts';
import { objectsIn } from './catalog.ts';
import { SERVICES, type Service } from './services.ts';

export type VersionedService = 'compute' | 'volume';

/** The newest microversions that Drover is written for. Nova's later ones add nothing that it uses. */
const KNOWN = { compute: { major: 2, minor: 94 }, volume: { major: 3, minor: 70 } };

/**
 * The highest minor version that both sides know, by a version document or a list of them: 0 for a cloud that
 * has no microversions, undefined if the reply does not describe the API at `versionedUrl`.
 */
export function agreeOnMicroversion(
  service: VersionedService,
  versionedUrl: string,
  reply: HttpReply,
): number | undefined {
  const { version, versions } = jsonObjectOf(reply) ?? {};
  const wanted = versionedUrl.slice(versionedUrl.lastIndexOf('/') + 1);
  const api =
    objectsIn([version]).find(({ id }) => typeof id === 'string') ??
    objectsIn(versions).find(({ id }) => id === wanted || id === `${wanted}.0`);
  if (!api || reply.status > 300) return undefined;

  const { major, minor } = KNOWN[service];
  const minorOf = (text: unknown) => Number(new RegExp(`^${major}\\.(\\d+)$`).exec(String(text))?.[1] ?? 0);
  const lowest = minorOf(api.min_version);
  if (lowest > minor) {
    throw new CloudError(
      'unavailable',
      `${SERVICES[service].name} needs microversion ${major}.${lowest} or later, and Drover knows up to ${major}.${minor}. Upgrade Drover.`,
    );
  }
  return Math.min(minorOf(api.max_version ?? api.version), minor);
}

export function microversionHeaders(service: Service, minor: number | undefined): Record<string, string> {
  if (!minor || (service !== 'compute' && service !== 'volume')) return {};
  const version = `${KNOWN[service].major}.${minor}`;
  return {
    'openstack-api-version': `${service} ${version}`,
    // The only one that Nova read before 2.27.
    ...(service === 'compute' && { 'x-openstack-nova-api-version': version }),
  };
}
