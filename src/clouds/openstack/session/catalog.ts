import { CloudError } from '../../../plan/errors.ts';
import { isObject } from '../../../runtime/objects.ts';
import { safeText } from '../../shared/transport.ts';
import type { LoginConfig, ServiceSettings } from './clouds-yaml.ts';
import { badCredentials, listNames } from './secret-files.ts';
import { SERVICES, type Service } from './services.ts';
import { isEndpointUrl } from './urls.ts';

interface Endpoint {
  type: string;
  interface: string;
  region: string;
  url: string;
}

/** Where the services of one login are: Keystone's catalog, under the account's own settings. */
export class Catalog {
  readonly #config: LoginConfig;
  readonly #endpoints: Endpoint[];

  constructor(config: LoginConfig, catalog: unknown) {
    this.#config = config;
    this.#endpoints = objectsIn(catalog).flatMap(({ type, endpoints }) =>
      objectsIn(endpoints).map((endpoint) => ({
        type: textOf(type),
        interface: textOf(endpoint.interface),
        region: textOf(endpoint.region_id ?? endpoint.region),
        url: textOf(endpoint.url).trim(),
      })),
    );
  }

  /** The region that VMs are in. Empty if neither the account nor the catalog names one. */
  region(): string {
    const named = this.#config.services.compute.region;
    if (named !== undefined) return named;
    const regions = [...new Set(this.#offered('compute').map(({ region }) => region))];
    // The official client takes the first, but the catalog's order is no place to keep VMs by.
    if (regions.length > 1) {
      throw badCredentials(`The cloud has several regions (${shown(regions)}). Name one in spec.region.`);
    }
    return regions[0] ?? '';
  }

  find(service: Service): string | undefined {
    const settings = this.#config.services[service];
    return (
      settings.url ??
      this.#inRegion(service).find((endpoint) => endpoint.interface === settings.interface)?.url
    );
  }

  require(service: Service): string {
    const url = this.find(service);
    if (url === undefined) throw this.#explainMissing(service, this.#config.services[service]);
    return url;
  }

  #offered(service: Service): Endpoint[] {
    return this.#config.services[service].types
      .flatMap((type) => this.#endpoints.filter((endpoint) => endpoint.type === type))
      .filter(({ url }) => isEndpointUrl(url) && !(service === 'volume' && /\/v[12](\/|$)/.test(url)));
  }

  #inRegion(service: Service): Endpoint[] {
    const region = this.#config.services[service].region ?? this.region();
    return this.#offered(service).filter((endpoint) => region === '' || endpoint.region === region);
  }

  #explainMissing(service: Service, settings: ServiceSettings): CloudError {
    const { region } = settings;
    const regions = this.#endpoints.map((endpoint) => endpoint.region).filter(Boolean);
    if (region !== undefined && this.#endpoints.length > 0 && !regions.includes(region)) {
      return badCredentials(
        `The cloud has no region "${region}" (its regions: ${shown(regions)}). Correct spec.region, or region_name in clouds.yaml.`,
      );
    }
    const name = `${service} service (${SERVICES[service].name})`;
    const interfaces = this.#inRegion(service).map((endpoint) => endpoint.interface);
    if (interfaces.length > 0) {
      return badCredentials(
        `The ${name} has no ${settings.interface} endpoint, only ${shown(interfaces)}. Set "interface" in clouds.yaml.`,
      );
    }
    return new CloudError(
      'unavailable',
      `The cloud's catalog lists no ${name}${region ? ` in region ${region}` : ''}. If there is one, give its URL in spec.endpoints.${service}.`,
    );
  }
}

export function objectsIn(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function shown(names: string[]): string {
  return safeText(listNames(names), []);
}
