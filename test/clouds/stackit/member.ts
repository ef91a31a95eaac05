/** Someone other than the operator, at work in the simulated project. */
import { expect } from 'chai';
import { IMAGES, NETWORKS, REGION, SECURITY_GROUPS } from '../../../src/sandbox/stackit/seed.ts';
import type { StackitSimulator } from '../../../src/sandbox/stackit/simulator.ts';
import type { Json } from '../../support/json.ts';
import { contractChecker } from '../../support/contracts.ts';
import { eventually } from '../../support/eventually.ts';

export const stackitContract = () =>
  contractChecker('stackit', /\/v2\//, ({ service }) => service !== 'iaas');

/** The id of a seeded image, network or security group. */
export const idOf = (name: string) =>
  [...IMAGES, ...NETWORKS, ...SECURITY_GROUPS].find((each) => each.name === name)!.id;

export const SERVER = {
  name: 'other',
  machineType: 'g1.1',
  imageId: idOf('Debian 12'),
  networking: { networkId: idOf('private') },
};

/** The part of a create call that boots from a volume which STACKIT makes, as Terraform asks for it. */
export const onVolume = (deleteOnTermination: boolean) => ({
  imageId: undefined,
  bootVolume: { source: { type: 'image', id: idOf('Debian 12') }, size: 10, deleteOnTermination },
});

export function memberOf(simulator: StackitSimulator) {
  const root = `${simulator.endpoints.compute}/projects/${simulator.projectId}/regions/${REGION}`;

  async function send(method: string, path: string, body?: object, token = simulator.issueToken()) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const response = await fetch(root + path, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    const reply: Json = text.startsWith('{') ? JSON.parse(text) : text;
    return { status: response.status, body: reply, requestId: response.headers.get('x-request-id') };
  }

  async function call(method: string, path: string, body?: object) {
    const reply = await send(method, path, body);
    expect(reply.status, `${method} ${path}: ${reply.body.msg}`).to.be.below(300);
    return reply;
  }

  const get = async (path: string): Promise<Json> => (await call('GET', path)).body;

  return {
    send,
    get,
    /** Waits its turn on the resource, and then for the request, if that is tracked. Gives the reply's body. */
    async change(method: string, path: string, body?: object): Promise<Json> {
      const reply = await eventually(() => call(method, path, body));
      if (reply.requestId)
        await eventually(async () =>
          expect((await send('GET', `/requests/${reply.requestId}`)).body.status).not.to.equal('UPDATING'),
        );
      return reply.body;
    },
    /** Gives the id of a running server like SERVER, but for `fields`. */
    async makeServer(fields: object = {}): Promise<string> {
      const { id } = (await call('POST', '/servers', { ...SERVER, ...fields })).body;
      await eventually(async () => expect((await get(`/servers/${id}`)).status).to.equal('ACTIVE'));
      return id;
    },
  };
}
