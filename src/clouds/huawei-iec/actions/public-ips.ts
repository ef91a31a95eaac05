import { CloudError } from '../../../plan/errors.ts';
import { expectingId, idOf, unlessGone } from '../../shared/actions.ts';
import { DONE, UNSENT, whenVisible } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import type { Iec } from '../client.ts';
import { COLLECTIONS, subnetSchema } from '../resources.ts';
import { action, vmAction } from './action.ts';
import { portIn } from './network.ts';

const readIp = async (api: Iec, id: string) =>
  (await api.find('publicips', id, is.shape({ publicip: COLLECTIONS.publicips })))?.publicip;

const binding = (id: string, portId: string) => ({
  method: 'PUT' as const,
  path: `publicips/${id}`,
  body: { publicip: { port_id: portId } },
});

const allocateArgs = is.shape({
  siteId: is.text,
  /** The key under which later steps find it. */
  key: is.text,
  /** The ids of the addresses that the account had before. */
  known: is.texts,
  'poolId?': is.text,
});

/** An address takes no marker. One that turns up after a lost reply may be anyone's, so it is named, and not taken. */
export const allocateIp = action('allocateIp', allocateArgs, {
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

  send({ api }, { siteId, poolId }, { attempt }) {
    const body = { publicip: { site_id: siteId, type: poolId } };
    return expectingId(api.submit({ method: 'POST', path: 'publicips', body }, attempt));
  },
});

/** The port is found by its subnet, since it may not exist when this is planned. */
export const bindIp = vmAction('bindIp', is.shape({ ip: is.ref, subnet: subnetSchema }), {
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

export const unbindIp = action('unbindIp', is.shape({ id: is.text, portId: is.text }), {
  check: async ({ api }, { id, portId }, context) =>
    whenVisible((await readIp(api, id))?.port_id !== portId, context),
  send: ({ api }, { id }, { attempt }) => unlessGone(api.submit(binding(id, ''), attempt)),
});

/** An address that someone has bound in the meantime is left to them. */
export const releaseIp = action('releaseIp', is.shape({ ip: is.ref }), {
  async check({ api }, { ip }, context) {
    const address = await readIp(api, idOf(ip, context));
    return !address || address.port_id ? DONE : whenVisible(false, context);
  },
  send: ({ api }, { ip }, call) =>
    unlessGone(api.submit({ method: 'DELETE', path: `publicips/${idOf(ip, call)}` }, call.attempt)),
});
