/** NICs and public IPs. Their own calls do not involve the server, so they work while that is deallocated. */
import { idOf } from '../../shared/actions.ts';
import { areSameGroups } from '../../shared/network.ts';
import { gone, whenVisible } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import { nicPath } from '../resources.ts';
import { nicOn } from '../server.ts';
import { action, serverAction } from './action.ts';
import { findMade, madeFor, make, notMade, whileHeld } from './parts.ts';

const newNic = is.shape({
  field: is.text,
  networkId: is.text,
  nic: is.shape({
    name: is.text,
    'ipv4?': is.text,
    'ipv6?': is.text,
    'securityGroups?': is.texts,
    'nicSecurity?': is.flag,
  }),
  /** A NIC of the VM that was replaced. It is reused if it has outlived that VM, which nothing tells beforehand. */
  'heirOf?': is.text,
});

export const createNic = action('createNic', newNic, {
  async check({ api }, { field, heirOf }, context) {
    const survivor = heirOf === undefined ? undefined : await api.find('nics', heirOf);
    if (survivor) return (await whileHeld(api, 'nics', survivor)) ?? madeFor(field, survivor);
    const nic = await findMade(api, 'nics', field, context);
    return nic ? madeFor(field, nic) : notMade('nics', context);
  },
  send: ({ api }, { field, networkId, nic }, call) =>
    make(api, `networks/${networkId}/nics`, field, nic, call),
});

export const setGroups = action(
  'setGroups',
  is.shape({ nic: is.ref, networkId: is.text, groups: is.texts }),
  {
    async check({ api }, { nic: ref, groups }, context) {
      const nic = await api.find('nics', idOf(ref, context));
      return nic ? whenVisible(areSameGroups(nic.securityGroups, groups), context) : gone('the NIC');
    },
    send: ({ api }, { nic, networkId, groups }, call) =>
      api.submit(
        {
          method: 'PATCH',
          path: nicPath({ networkId, id: idOf(nic, call) }),
          body: { securityGroups: groups },
        },
        call.attempt,
      ),
  },
);

export const attachNic = serverAction('attachNic', is.shape({ nic: is.ref }), {
  isDone: ({ nic }, context) => nicOn(context.vm, idOf(nic, context)) !== undefined,
  call: ({ nic }, call) => ({ method: 'PUT', path: `/nics/${idOf(nic, call)}` }),
});

export const detachNic = serverAction('detachNic', is.byId, {
  isDone: ({ id }, { vm }) => !nicOn(vm, id),
  call: ({ id }) => ({ method: 'DELETE', path: `/nics/${id}` }),
});

/** One call makes the address and binds it, so none is left lying about if the binding is refused. */
export const createPublicIp = action('createPublicIp', is.shape({ field: is.text, nic: is.ref }), {
  async check({ api }, { field }, context) {
    const publicIp = await findMade(api, 'public-ips', field, context);
    return publicIp ? madeFor(field, publicIp) : notMade('public-ips', context);
  },
  send: ({ api }, { field, nic }, call) =>
    make(api, 'public-ips', field, { networkInterface: idOf(nic, call) }, call),
});

export const bindPublicIp = action('bindPublicIp', is.shape({ id: is.text, nic: is.ref }), {
  async check({ api }, { id, nic }, context) {
    const publicIp = await api.find('public-ips', id);
    if (!publicIp) return gone(`the public IP ${id}`);
    const { ip, networkInterface: holder } = publicIp;
    if (holder && holder !== idOf(nic, context))
      return { state: 'overtaken', why: `The NIC ${holder} has taken ${ip}` };
    return whenVisible(Boolean(holder), context);
  },
  send: ({ api }, { id, nic }, call) =>
    api.submit(
      { method: 'PATCH', path: `public-ips/${id}`, body: { networkInterface: idOf(nic, call) } },
      call.attempt,
    ),
});

/** Leaves the address alone if it has moved on from the NIC `from`. */
export const unbindPublicIp = action('unbindPublicIp', is.shape({ id: is.text, from: is.text }), {
  check: async ({ api }, { id, from }, context) =>
    whenVisible((await api.find('public-ips', id))?.networkInterface !== from, context),
  send: ({ api }, { id }, { attempt }) =>
    api.submit({ method: 'PATCH', path: `public-ips/${id}`, body: { networkInterface: null } }, attempt),
});
