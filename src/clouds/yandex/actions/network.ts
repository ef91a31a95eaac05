/** Calls on an interface, which the API knows by its index. */
import { areSameGroups } from '../../shared/network.ts';
import * as is from '../../shared/schema.ts';
import { nicAt } from '../instance.ts';
import { addressSpecs, isPlaced, keepingAddresses, natOf, natSpec, placementSchema } from '../nic.ts';
import { natSchema } from '../resources.ts';
import { vmAction } from './action.ts';

export const addNat = vmAction('addNat', is.shape({ index: is.text, nat: natSchema }), {
  isDone: ({ index }, { vm }) => natOf(nicAt(vm, index)) !== undefined,
  call: ({ index, nat }) => ({
    verb: '/addOneToOneNat',
    body: { networkInterfaceIndex: index, oneToOneNatSpec: natSpec(nat) },
  }),
});

export const removeNat = vmAction('removeNat', is.shape({ index: is.text }), {
  isDone: ({ index }, { vm }) => natOf(nicAt(vm, index)) === undefined,
  call: ({ index }) => ({ verb: '/removeOneToOneNat', body: { networkInterfaceIndex: index } }),
});

export const updateNic = vmAction(
  'updateNic',
  is.shape({ index: is.text, 'placement?': placementSchema, 'groups?': is.texts }),
  {
    isDone({ index, placement, groups }, { vm }) {
      const nic = nicAt(vm, index);
      if (!nic || (placement && !isPlaced(nic, placement))) return false;
      return !groups || areSameGroups(groups, nic.securityGroupIds);
    },
    call({ index, placement, groups }, { vm }) {
      const nic = nicAt(vm, index);
      const fields = {
        ...(placement && nic && addressSpecs(keepingAddresses(placement, nic), natOf(nic), nic)),
        ...(groups && { securityGroupIds: groups }),
      };
      const body = { networkInterfaceIndex: index, updateMask: Object.keys(fields).join(), ...fields };
      return { method: 'PATCH', verb: '/updateNetworkInterface', body };
    },
  },
);

const attachArgs = is.shape({
  index: is.text,
  placement: placementSchema,
  groups: is.texts,
  'nat?': natSchema,
});

/** The call takes no IPv6 address. */
export const attachNic = vmAction('attachNic', attachArgs, {
  isDone: ({ index, placement }, { vm }) => nicAt(vm, index)?.subnetId === placement.subnetId,
  call({ index, placement, groups, nat }) {
    const { subnetId, primaryV4AddressSpec } = addressSpecs(placement, nat);
    const body = { networkInterfaceIndex: index, subnetId, primaryV4AddressSpec, securityGroupIds: groups };
    return { verb: ':attachNetworkInterface', body };
  },
});

/** The MAC address keeps a later interface at the same index safe. */
export const detachNic = vmAction('detachNic', is.shape({ index: is.text, 'mac?': is.text }), {
  isDone: ({ index, mac }, { vm }) => !vm.nics.some((nic) => nic.index === index && nic.macAddress === mac),
  call: ({ index }) => ({ verb: ':detachNetworkInterface', body: { networkInterfaceIndex: index } }),
});
