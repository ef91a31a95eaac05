import { HttpClient, type HttpSettings } from '../../http/client.ts';
import { RestClient, type RestSettings } from './rest-client.ts';
import type { Grant } from './token-cache.ts';

/** Gets a bearer token, over the same guarded connections as the API's own calls. */
export type LogIn = (http: HttpClient) => Promise<Grant<string>>;

/** The connections and the login of a cloud's API that takes a bearer token. */
export abstract class TokenApi {
  protected readonly rest: RestClient;
  readonly #http: HttpClient;

  constructor(service: Pick<RestSettings, 'name' | 'faultOf'>, logIn: LogIn, settings: HttpSettings) {
    const http = new HttpClient(settings);
    this.#http = http;
    this.rest = new RestClient({ ...service, http, clock: settings.clock, logIn: () => logIn(http) });
  }

  logIn(): Promise<void> {
    return this.rest.logIn();
  }

  close(): Promise<void> {
    return this.#http.close();
  }
}
