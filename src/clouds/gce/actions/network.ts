/** Calls on one network interface, which `nic` names as GCE does: nic0, nic1. */
import * as is from '../../shared/schema.ts';
import type { GceVm } from '../instance.ts';
import { canonicalPtr, hasAddressesOf, isConnectedAs, matchAliases, ptrOf } from '../nic.ts';
import { pathOf } from '../paths.ts';
import { accessConfig, nicSettings, type Nic } from '../resources.ts';
import { vmAction } from './action.ts';

const nicOf = ({ nics }: GceVm, name: string): Nic => nics.find((nic) => nic.name === name) ?? { name };

const accessOf = (vm: GceVm, nic: string) => nicOf(vm, nic).accessConfigs?.[0];

export const patchNic = vmAction('patchNic', is.shape({ nic: is.text, patch: nicSettings }), {
  isDone({ nic, patch }, { vm }) {
    const held = nicOf(vm, nic);
    const { aliasIpRanges = [], stackType = 'IPV4_ONLY' } = held;
    const { missing, surplus } = matchAliases(aliasIpRanges, patch.aliasIpRanges ?? aliasIpRanges);
    const hasAliases = missing.length + surplus.length === 0;
    const lacksIpv6Access = patch.ipv6AccessConfigs !== undefined && !held.ipv6AccessConfigs?.length;
    return (
      hasAliases &&
      !lacksIpv6Access &&
      isConnectedAs(held, patch) &&
      hasAddressesOf(held, patch) &&
      (patch.stackType ?? stackType) === stackType
    );
  },
  call: ({ nic, patch }, { vm }) => ({
    method: 'PATCH',
    verb: 'updateNetworkInterface',
    query: { networkInterface: nic },
    body: { ...patch, fingerprint: nicOf(vm, nic).fingerprint },
  }),
});

export const addAccess = vmAction('addAccess', is.shape({ nic: is.text, config: accessConfig }), {
  isDone: ({ nic }, { vm }) => accessOf(vm, nic) !== undefined,
  call: ({ nic, config }) => ({ verb: 'addAccessConfig', query: { networkInterface: nic }, body: config }),
});

export const deleteAccess = vmAction('deleteAccess', is.shape({ nic: is.text }), {
  isDone: ({ nic }, { vm }) => accessOf(vm, nic) === undefined,
  call: ({ nic }, { vm }) => ({
    verb: 'deleteAccessConfig',
    query: { networkInterface: nic, accessConfig: accessOf(vm, nic)?.name },
  }),
});

export const setPtr = vmAction('setPtr', is.shape({ nic: is.text, name: is.text }), {
  isDone: ({ nic, name }, { vm }) =>
    canonicalPtr(accessOf(vm, nic)?.publicPtrDomainName) === canonicalPtr(name),
  call({ nic, name }, { vm }) {
    const { securityPolicy, ...config } = accessOf(vm, nic) ?? {};
    return {
      verb: 'updateAccessConfig',
      query: { networkInterface: nic },
      body: { ...config, ...ptrOf(name) },
    };
  },
});

/** An empty `policy` removes it. */
export const setSecurityPolicy = vmAction('setSecurityPolicy', is.shape({ nic: is.text, policy: is.text }), {
  isDone({ nic, policy }, { vm }) {
    const { accessConfigs = [], ipv6AccessConfigs = [] } = nicOf(vm, nic);
    return [...accessConfigs, ...ipv6AccessConfigs].every(
      ({ securityPolicy = '' }) => pathOf(securityPolicy) === policy,
    );
  },
  call: ({ nic, policy }) => ({
    verb: 'setSecurityPolicy',
    body: { networkInterfaces: [nic], securityPolicy: policy },
  }),
});
