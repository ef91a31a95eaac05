import type { TlsSettings } from '../../../http/client.ts';
import { readAuth, type Auth } from './auth-settings.ts';
import { CloudEntry } from './cloud-entry.ts';
import {
  badCredentials,
  findFiles,
  listNames,
  readCloudsSection,
  readTls,
  type SecretData,
} from './secret-files.ts';
import { SERVICES, type Service } from './services.ts';
import { isEndpointUrl } from './urls.ts';

export interface CredentialSource {
  secret: SecretData;
  /** Default: clouds.yaml, clouds.yml, clouds.json, or the Secret's only key. */
  key?: string;
  /** The entry of `clouds:`. Optional when there is only one. */
  cloud?: string;
  region?: string;
  /** These beat both the file and the catalog. */
  endpoints?: Partial<Record<'identity' | Service, string>>;
}

/** How to find one service: at `url` if that is set, else in the catalog. */
export interface ServiceSettings {
  url?: string;
  types: string[];
  interface: string;
  region?: string;
}

export interface LoginConfig {
  authUrl: string;
  auth: Auth;
  region?: string;
  services: Record<Service, ServiceSettings>;
  tls: TlsSettings;
}

const INTERFACES = ['public', 'internal', 'admin'];
const URL_RULE = 'must be an http:// or https:// URL with no user name, query or spaces.';

/** Reads a Secret as openstacksdk reads its files. Throws a CloudError that quotes no secret. */
export function readCloudsYaml(source: CredentialSource): LoginConfig {
  const entry = readEntry(source);
  const lacksProfile = inheritProfile(entry, source);
  const region = entry.enterRegion(source.region);

  const urlOf = (service: 'identity' | Service, setting: string, inFile: string | undefined) => {
    const override = source.endpoints?.[service];
    if (override !== undefined && !isEndpointUrl(override)) {
      throw badCredentials(`spec.endpoints.${service} ${URL_RULE}`);
    }
    return override ?? (inFile && expandUrl(entry, setting, inFile, region));
  };
  const settingsOf = (service: Service): ServiceSettings => {
    const prefixed = (...suffixes: string[]) =>
      suffixes.flatMap((suffix) =>
        SERVICES[service].types.map((type) => `${type.replace('-', '_')}_${suffix}`),
      );
    const type = entry.text(...prefixed('service_type'));
    const url = entry.text(...prefixed('endpoint_override', 'endpoint'));
    return {
      url: urlOf(service, `${service}_endpoint_override`, url),
      types: type ? [type] : SERVICES[service].types,
      interface: readInterface(entry, [
        ...prefixed('endpoint_type', 'interface'),
        'endpoint_type',
        'interface',
      ]),
      region: entry.text(...prefixed('region_name')) ?? region,
    };
  };

  const authUrl = urlOf('identity', 'auth_url', entry.auth('auth_url'));
  if (authUrl === undefined) throw entry.problem(lacksProfile ?? '"auth_url" is missing under "auth".');
  return {
    authUrl,
    auth: readAuth(entry),
    region,
    services: {
      compute: settingsOf('compute'),
      image: settingsOf('image'),
      network: settingsOf('network'),
      volume: settingsOf('volume'),
    },
    tls: readTls(
      source.secret,
      { cacert: entry.text('cacert'), cert: entry.text('cert'), key: entry.text('key') },
      entry.flag('insecure') === true || entry.flag('verify') === false,
    ),
  };
}

const namesIn = (section: Map<unknown, unknown>) =>
  [...section.keys()].filter((name) => typeof name === 'string');

function readEntry({ secret, key, cloud }: CredentialSource): CloudEntry {
  const files = findFiles(secret, key);
  const clouds = readCloudsSection(secret, files.clouds);
  const secure = files.secure ? readCloudsSection(secret, files.secure) : new Map<unknown, unknown>();

  // A secure.yaml often serves more clouds than the clouds.yaml beside it, so its names make no choice ambiguous.
  const names = namesIn(clouds.size > 0 ? clouds : secure);
  if (names.length === 0) throw badCredentials(`${files.clouds} has no entry under "clouds:".`);
  const name = cloud ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined) {
    throw badCredentials(
      `${files.clouds} has several entries (${listNames(names)}). Name one in spec.openstack.cloud.`,
    );
  }
  if (!clouds.has(name) && !secure.has(name)) {
    throw badCredentials(
      `${files.clouds} has no entry "${name}", only ${listNames(names)}. Correct spec.openstack.cloud.`,
    );
  }

  const entry = new CloudEntry(`Entry "${listNames([name])}" of ${files.clouds}`);
  entry.merge(clouds.get(name), 'it');
  entry.merge(secure.get(name), `its part in ${files.secure ?? ''}`);
  return entry;
}

/** Says why, if the entry names a profile that is not there. openstacksdk goes on without it, and so do we. */
function inheritProfile(entry: CloudEntry, { secret, key }: CredentialSource): string | undefined {
  const name = entry.text('profile', 'cloud');
  if (name === undefined) return undefined;
  const file = findFiles(secret, key).profiles;
  const profiles = file ? readCloudsSection(secret, file, 'public-clouds') : new Map<unknown, unknown>();
  if (profiles.has(name)) {
    entry.inherit(profiles.get(name), `its profile in ${file ?? ''}`);
    return undefined;
  }
  const orElse = `or add the cloud's "auth_url" under "auth".`;
  // A URL may hold a password, so it is not quoted.
  if (name.includes('://'))
    return `its profile is a URL, which Drover does not fetch. Define one in clouds-public.yaml, ${orElse}`;
  return file
    ? `${file} has no profile "${listNames([name])}", only ${listNames(namesIn(profiles))}. Correct "profile", ${orElse}`
    : `the Secret does not define its profile "${listNames([name])}". Add the clouds-public.yaml that does, ${orElse}`;
}

function expandUrl(entry: CloudEntry, setting: string, template: string, region: string | undefined): string {
  if (region === undefined && template.includes('{region_name}')) {
    throw entry.problem(`"${setting}" holds {region_name}, but no region is named. Set spec.region.`);
  }
  const url = template.trim().replaceAll('{region_name}', () => region ?? '');
  if (/[{}]/.test(url)) throw entry.problem(`"${setting}" may hold no placeholder but {region_name}.`);
  if (isEndpointUrl(url)) return url;
  const filledIn = template.includes('{region_name}') ? ", with the region's name filled in," : '';
  throw entry.problem(`"${setting}"${filledIn} ${URL_RULE}`);
}

function readInterface(entry: CloudEntry, settings: string[]): string {
  // Keystone v2 called them publicURL, internalURL and adminURL.
  const name = (entry.text(...settings) ?? 'public').replace(/URL$/, '');
  if (!INTERFACES.includes(name)) throw entry.problem(`"interface" must be one of ${INTERFACES.join(', ')}.`);
  return name;
}
