import { OpenStackClient } from '../../../src/clouds/openstack/session/client.ts';
import { closingAfterEach, httpSettings, startServer } from '../../support/http.ts';

export const PASSWORD = 'canary-password';

export function catalogEntry(type, url, region = 'One', reach = 'public') {
  return { type, endpoints: [{ url, region_id: region, interface: reach }] };
}

/**
 * For replies that no healthy cloud gives. Call inside `describe`; the function it returns starts a cloud
 * whose `answer`, `routes`, `catalog` and `token` a test may replace. A reply is `[status, body, headers]`,
 * or 'drop' to cut the connection.
 */
export function scriptedClouds() {
  const closing = closingAfterEach();

  return async (answer = () => [200, {}], tls = undefined) => {
    const server = closing(await startServer(handle, { tls }));
    const { url } = server;
    const cloud = {
      ...server,
      answer,
      logins: 0,
      calls: [],
      token: { project: { id: 'P' }, issued_at: '2001-01-01T00:00:00Z', expires_at: '2001-01-01T01:00:00Z' },
      catalog: [
        catalogEntry('compute', `${url}/compute/v2.1/P`),
        catalogEntry('image', `${url}/image`),
        catalogEntry('network', `${url}/network`),
        catalogEntry('volumev3', `${url}/volume/v3/P`),
      ],
      routes: {
        '/v3/auth/tokens': () => [
          201,
          { token: { ...cloud.token, catalog: cloud.catalog } },
          { 'x-subject-token': `canary-token-${++cloud.logins}` },
        ],
        '/compute/v2.1/': () => [200, { version: { id: 'v2.1', min_version: '2.1', version: '2.100' } }],
      },
      client({ entry = {}, files = {}, http = {}, ...options } = {}) {
        const auth = { auth_url: url, user_id: 'u', password: PASSWORD, project_id: 'P' };
        const secret = {
          'clouds.yaml': Buffer.from(JSON.stringify({ clouds: { a: { auth, ...entry } } })),
          ...files,
        };
        return closing(new OpenStackClient({ secret, http: httpSettings(http), ...options }));
      },
    };
    return cloud;

    function handle(request, response) {
      const route = cloud.routes[request.url];
      if (!route) cloud.calls.push(request);
      const reply = (route ?? cloud.answer)(request);
      if (reply === 'drop') return response.destroy();
      const [status, body, headers] = reply;
      response.writeHead(status, { 'x-openstack-request-id': 'req-1', ...headers });
      return response.end(typeof body === 'string' ? body : JSON.stringify(body));
    }
  };
}
