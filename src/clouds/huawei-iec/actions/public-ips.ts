import type { Ref } from '../../../plan/cloud.ts';
import { CloudError } from '../../../plan/errors.ts';
import { DONE, idOf, unlessGone, UNSENT, whenVisible } from '../../shared/actions.ts';
import type { Iec } from '../client.ts';
import type { PublicIp, Subnet } from '../resources.ts';
import { action, vmAction } from './action.ts';
import { portIn } from './network.ts';

const readIp = async (api: Iec, id: string) =>
  (await api.find<{ publicip?: PublicIp }>('publicips', id))?.publicip;

const binding = (id: string, portId: string) => ({
  method: 'PUT' as const,
  path: `publicips/${id}`,
  body: { publicip: { port_id: portId } },
});

interface AllocateArgs {
  siteId: string;
  poolId?: string;
  /** The key under which later steps find it. */
  key: string;
  /** The ids of the addresses that the account had before. */
  known: string[];
}

/** An address takes no marker. One that turns up after a lost reply may be anyone's, so it is named, and not taken. */
export const allocateIp = action<AllocateArgs>('allocateIp', {
  async check({ api }, { siteId, key, known }, { attempt }) {
    if (!attempt) return UNSENT;
    if (attempt.resourceId !== undefined) return { state: 'done', made: { [key]: attempt.resourceId } };
    const stray = (await api.list('publicips', { site_id: siteId })).find(
      ({ id, port_id }) => !port_id && !known.includes(id),
    );
    if (!stray) return UNSENT;
    const why = `its reply was lost, and the unbound address ${stray.public_ip_address} may have come of it. Name that in publicIP.address, or release it`;
    return { state: 'failed', why };
  },

  async send({ api }, { siteId, poolId }, { attempt }) {
    const body = { publicip: { site_id: siteId, type: poolId } };
    const receipt = await api.submit({ method: 'POST', path: 'publicips', body }, attempt);
    if (receipt.resourceId) return receipt;
    throw new CloudError('unavailable', 'IEC did not say which address it allocated.', { unclear: true });
  },
});

/** The port is found by its subnet, since it may not exist when this is planned. */
export const bindIp = vmAction<{ ip: Ref; subnet: Subnet }>('bindIp', {
  async progress({ ip, subnet }, context, api) {
    const [address, port] = await Promise.all([
      readIp(api, idOf(ip, context)),
      portIn(api, context.vm, subnet),
    ]);
    if (address?.port_id && address.port_id !== port?.id) {
      return { state: 'overtaken', why: `Someone else has bound ${address.public_ip_address}` };
    }
    return whenVisible(Boolean(address?.port_id), context);
  },

  async request({ ip, subnet }, call, api) {
    const port = await portIn(api, call.vm, subnet);
    if (!port) throw new CloudError('invalid', `The VM has no interface in the subnet ${subnet.name}.`);
    return binding(idOf(ip, call), port.id);
  },
});

export const unbindIp = action<{ id: string; portId: string }>('unbindIp', {
  check: async ({ api }, { id, portId }, context) =>
    whenVisible((await readIp(api, id))?.port_id !== portId, context),
  send: ({ api }, { id }, { attempt }) => unlessGone(api.submit(binding(id, ''), attempt)),
});

/** An address that someone has bound in the meantime is left to them. */
export const releaseIp = action<{ ip: Ref }>('releaseIp', {
  async check({ api }, { ip }, context) {
    const address = await readIp(api, idOf(ip, context));
    return !address || address.port_id ? DONE : whenVisible(false, context);
  },
  send: ({ api }, { ip }, call) =>
    unlessGone(api.submit({ method: 'DELETE', path: `publicips/${idOf(ip, call)}` }, call.attempt)),
});
