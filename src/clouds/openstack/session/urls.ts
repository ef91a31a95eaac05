import { CloudError } from '../../../plan/errors.ts';
import { SERVICES, type Service } from './services.ts';

export interface ServiceUrls {
  /** What request paths are added to. */
  root: string;
  /** The root up to its version, without a project id. */
  versioned: string;
  unversioned: string;
}

/** Builds a path whose values are each one encoded segment: path`/servers/${id}/action`. */
export function path(literals: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: literals }, ...values.map((value) => segment(String(value))));
}

function segment(value: string): string {
  // Encoding is no cure for these: URL parsers resolve %2E%2E, and some proxies decode %2F first.
  if (value === '' || value.split(/[/\\]/).some((part) => part === '.' || part === '..')) {
    throw new CloudError('invalid', `"${value.slice(0, 100)}" cannot be used as a name or id.`);
  }
  return encodeURIComponent(value);
}

export function isEndpointUrl(text: string): boolean {
  if (!/^https?:\/\/[^\s?#]+$/i.test(text) || !URL.canParse(text)) return false;
  const { username, password } = new URL(text);
  return username === '' && password === '';
}

/** Old files still say /v2.0, though their Keystone has long spoken only v3. */
export function tokensUrl(authUrl: string): string {
  const { origin, pathname } = new URL(authUrl);
  const prefix = segmentsOf(pathname)
    .join('')
    .replace(/\/(v3(\.\d+)?|v2\.0)(\/auth\/tokens)?$/, '');
  return `${origin}${prefix}/v3/auth/tokens`;
}

/** An endpoint may come with or without its version, and with or without the project after that. */
export function serviceUrls(service: Service, endpoint: string, projectId: string): ServiceUrls {
  const project = encodeURIComponent(projectId);
  const { origin, pathname } = new URL(endpoint.replace(/[%$]\((project|tenant)_id\)s/g, project));
  const segments = segmentsOf(pathname);
  const versionAt = segments.findLastIndex((part) => /^\/v\d+(\.\d+)?$/.test(part));

  const unversioned = origin + (versionAt < 0 ? segments : segments.slice(0, versionAt)).join('');
  const versioned = unversioned + (segments[versionAt] ?? `/${SERVICES[service].version}`);
  const rest = versionAt < 0 ? '' : segments.slice(versionAt + 1).join('');
  // Cinder needed the project in the path until Yoga, and still takes it.
  return { root: versioned + (rest || (service === 'volume' ? `/${project}` : '')), versioned, unversioned };
}

/** Each with its leading slash. */
function segmentsOf(pathname: string): string[] {
  return pathname.match(/\/[^/]+/g) ?? [];
}
