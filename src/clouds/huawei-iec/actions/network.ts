import { CloudError } from '../../../plan/errors.ts';
import { areSameGroups } from '../../shared/network.ts';
import { whenVisible } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import type { Iec } from '../client.ts';
import { isIn, subnetSchema, type Subnet } from '../resources.ts';
import type { IecVm } from '../server.ts';
import { vmAction, whenShown } from './action.ts';

export const portIn = async (api: Iec, vm: IecVm, subnet: Subnet) =>
  (await api.portsOf(vm.id)).find((port) => isIn(port, subnet));

/** As much of a subnet as a step has to hold. */
export const frozen = ({
  id,
  name,
  vpc_id,
  site_id,
  neutron_network_id,
  neutron_subnet_id,
}: Subnet): Subnet => ({
  ...{ id, name, vpc_id, site_id },
  ...{ neutron_network_id, neutron_subnet_id },
});

export const addNic = vmAction('addNic', is.shape({ subnet: subnetSchema, groupIds: is.texts }), {
  progress: async ({ subnet }, context, api) =>
    whenShown((await portIn(api, context.vm, subnet)) !== undefined, context),
  request: ({ subnet, groupIds }, { vm }) => ({
    method: 'POST',
    path: `cloudservers/${vm.id}/nics`,
    body: {
      vpc_id: subnet.vpc_id,
      subnet_id: subnet.id,
      nic_num: 1,
      security_groups: groupIds.map((id) => ({ id })),
    },
  }),
});

export const removeNic = vmAction('removeNic', is.shape({ portId: is.text }), {
  progress: async ({ portId }, context, api) =>
    whenShown(!(await api.portsOf(context.vm.id)).some(({ id }) => id === portId), context),
  request: ({ portId }, { vm }) => ({
    method: 'POST',
    path: `cloudservers/${vm.id}/nics/delete`,
    body: { nics: [{ id: portId }] },
  }),
});

/** A port that does not exist when this is planned is found by its subnet. */
const groupsArgs = is.shape({ 'portId?': is.text, 'subnet?': subnetSchema, groupIds: is.texts });

async function portOf(api: Iec, vm: IecVm, { portId, subnet }: is.Static<typeof groupsArgs>) {
  return (await api.portsOf(vm.id)).find((port) => (subnet ? isIn(port, subnet) : port.id === portId));
}

export const setGroups = vmAction('setGroups', groupsArgs, {
  async progress(args, context, api) {
    const port = await portOf(api, context.vm, args);
    if (!port) return { state: 'overtaken', why: `Someone else removed the port ${args.portId ?? ''}` };
    const shown = port.security_groups;
    return whenVisible(
      shown ? areSameGroups(shown, args.groupIds) : context.acceptedForMs !== undefined,
      context,
    );
  },

  async request(args, { vm }, api) {
    const id = args.portId ?? (await portOf(api, vm, args))?.id;
    if (id === undefined) throw new CloudError('conflict', 'Someone else removed the port');
    return { method: 'PUT', path: `ports/${id}`, body: { port: { security_groups: args.groupIds } } };
  },
});
