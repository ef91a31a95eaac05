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

export const setGroups = vmAction('setGroups', is.shape({ portId: is.text, groupIds: is.texts }), {
  async progress({ portId, groupIds }, context, api) {
    const port = (await api.portsOf(context.vm.id)).find(({ id }) => id === portId);
    if (!port) return { state: 'overtaken', why: `Someone else removed the port ${portId}` };
    return whenVisible(areSameGroups(port.security_groups, groupIds), context);
  },
  request: ({ portId, groupIds }) => ({
    method: 'PUT',
    path: `ports/${portId}`,
    body: { port: { security_groups: groupIds } },
  }),
});
