import type { Receipt } from '../../../plan/cloud.ts';
import { CloudError } from '../../../plan/errors.ts';
import { idOf, unlessGone } from '../../shared/actions.ts';
import { whenVisible } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import { descriptionMarker } from '../markers.ts';
import { listFloatingIps, readFloatingIp } from '../ports.ts';
import { path } from '../session/client.ts';
import { action, submit } from './action.ts';

async function needingRouter(call: Promise<Receipt>): Promise<Receipt> {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof CloudError) || !error.message.includes('not reachable from subnet')) throw error;
    const advice = 'Connect the subnet to a router whose gateway is that network, or remove publicIP.';
    throw new CloudError('invalid', `${error.message} ${advice}`, {
      requestId: error.requestId,
      cause: error,
    });
  }
}

/** Safe to repeat: Neutron gives a port's address only one. */
export const allocateFloatingIp = action('allocateFloatingIp', is.shape({ poolId: is.text, port: is.ref }), {
  async check(api, { poolId, port }, context) {
    const held = await listFloatingIps(api, { port_id: idOf(port, context), floating_network_id: poolId });
    return whenVisible(held.length > 0, context);
  },
  send: (api, { poolId, port }, call) =>
    needingRouter(
      submit(api, call, 'network', 'POST', '/floatingips', {
        floatingip: {
          floating_network_id: poolId,
          port_id: idOf(port, call),
          description: descriptionMarker(call.owner),
        },
      }),
    ),
});

/** Without a port, it is only taken off the one that has it. */
export const moveFloatingIp = action('moveFloatingIp', is.shape({ id: is.text, 'port?': is.ref }), {
  async check(api, { id, port }, context) {
    const address = await readFloatingIp(api, id);
    if (!address && port)
      return { state: 'overtaken', why: `Someone else released the floating address ${id}` };
    return whenVisible((address?.port_id ?? undefined) === (port && idOf(port, context)), context);
  },
  send: (api, { id, port }, call) =>
    needingRouter(
      submit(api, call, 'network', 'PUT', path`/floatingips/${id}`, {
        floatingip: { port_id: port ? idOf(port, call) : null },
      }),
    ),
});

export const markFloatingIp = action('markFloatingIp', is.shape({ id: is.text, description: is.text }), {
  check: async (api, { id, description }, context) =>
    whenVisible(((await readFloatingIp(api, id))?.description ?? description) === description, context),
  async send(api, { id, description }, call) {
    // Some releases take an update that names no port for one that removes it.
    const port_id = (await readFloatingIp(api, id))?.port_id;
    return submit(api, call, 'network', 'PUT', path`/floatingips/${id}`, {
      floatingip: { description, port_id },
    });
  },
});

/** An address that someone has moved from `formerPort` to another is theirs now. */
export const releaseFloatingIp = action(
  'releaseFloatingIp',
  is.shape({ id: is.text, 'formerPort?': is.text }),
  {
    async check(api, { id, formerPort }, context) {
      const address = await readFloatingIp(api, id);
      return whenVisible(!address || (address.port_id !== null && address.port_id !== formerPort), context);
    },
    send: (api, { id }, call) => unlessGone(submit(api, call, 'network', 'DELETE', path`/floatingips/${id}`)),
  },
);
