import type { Routes } from '../../simulator/router.ts';
import type { Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { CODE, invalid, wrongState, type Status } from '../errors.ts';
import { AddNat, AttachInterface, DetachInterface, RemoveNat, UpdateInterface } from '../messages.ts';
import type { Instance, InstanceStatus, Nat, NetworkInterface } from '../model.ts';
import { judge } from '../operations.ts';
import { applyMask, maskPaths } from '../wire.ts';
import { checkNetworking, draftInterface, draftNat, specOf } from './addresses.ts';
import { checkStatus, update, type Change, type Prepare } from './state.ts';

function interfaceAt({ id, networkInterfaces }: Instance, index = ''): NetworkInterface {
  return (
    networkInterfaces.find((each) => each.index === index) ??
    invalid(`Instance ${id} has no network interface with index "${index}"`)
  );
}

function swap(
  cloud: Cloud,
  instance: Instance,
  old?: NetworkInterface,
  added?: NetworkInterface,
  doom?: Status,
): Change {
  const networkInterfaces = [
    ...instance.networkInterfaces.filter((each) => each !== old),
    ...(added ? [added] : []),
  ];
  networkInterfaces.sort((a, b) => Number(a.index) - Number(b.index));
  checkNetworking(cloud, { ...instance, networkInterfaces });
  return { doom, apply: () => (instance.networkInterfaces = networkInterfaces) };
}

/** `next` takes the interface's present NAT, and gives the one to have. */
function changeNat(
  cloud: Cloud,
  instance: Instance,
  { networkInterfaceIndex, internalAddress }: { networkInterfaceIndex?: string; internalAddress?: string },
  next: (present: Nat | undefined) => Nat | undefined,
): Change {
  const old = interfaceAt(instance, networkInterfaceIndex);
  const v4 = old.primaryV4Address ?? wrongState('The network interface has no IPv4 address');
  if (internalAddress && internalAddress !== v4.address) {
    invalid(`The network interface has no address ${internalAddress}`);
  }
  return swap(cloud, instance, old, {
    ...old,
    primaryV4Address: { ...v4, oneToOneNat: next(v4.oneToOneNat) },
  });
}

function addNat(call: Call, id: string) {
  const request = call.body(AddNat);
  return update(call, id, 'AddInstanceOneToOneNat', (instance) =>
    changeNat(call.cloud, instance, request, (present) => {
      if (present) wrongState('The network interface already has one-to-one NAT');
      return draftNat(call, instance.zoneId, request.oneToOneNatSpec ?? {});
    }),
  );
}

function removeNat(call: Call, id: string) {
  const request = call.body(RemoveNat);
  return update(call, id, 'RemoveInstanceOneToOneNat', (instance) =>
    changeNat(call.cloud, instance, request, (present) => {
      if (!present) wrongState('The network interface has no one-to-one NAT');
      return undefined;
    }),
  );
}

function location({ subnetId, primaryV4Address, primaryV6Address }: NetworkInterface): string {
  return [subnetId, primaryV4Address?.address, primaryV6Address?.address].join(' ');
}

function updateInterface(call: Call, id: string) {
  const { cloud } = call;
  const { networkInterfaceIndex: index, updateMask, ...sent } = call.body(UpdateInterface);
  const paths = maskPaths(UpdateInterface, updateMask, ['networkInterfaceIndex']);
  const prepare: Prepare = (instance, status) => {
    const old = interfaceAt(instance, index);
    const present = specOf(old);
    const { subnetId, ...spec } = applyMask<typeof sent>(present, sent, paths);
    if (!subnetId) invalid('Request validation error: subnetId: field is required');
    if (cloud.settings.addressUpdateKeepsNat && spec.primaryV4AddressSpec) {
      const oneToOneNatSpec =
        spec.primaryV4AddressSpec.oneToOneNatSpec ?? present.primaryV4AddressSpec?.oneToOneNatSpec;
      spec.primaryV4AddressSpec = { ...spec.primaryV4AddressSpec, oneToOneNatSpec };
    }
    const changed = draftInterface(call, instance.zoneId, { ...spec, subnetId, index }, old);
    if (location(changed) !== location(old)) {
      checkStatus({ id, status }, 'STOPPED');
      const stoppedForMs = cloud.clock.now() - (instance.hidden.stoppedAtMs ?? 0);
      if (stoppedForMs < cloud.settings.addressReleaseMs)
        wrongState("The interface's addresses are still in use");
    }
    return swap(cloud, instance, old, changed);
  };
  return update(call, id, 'UpdateInstanceNetworkInterface', prepare, {
    metadata: { networkInterfaceIndex: index },
  });
}

function judgeHotPlug({ settings }: Cloud, status: InstanceStatus): Status | undefined {
  const verdict = status === 'RUNNING' ? settings.hotInterfaces : 'accept';
  return judge(
    verdict,
    CODE.failedPrecondition,
    'The instance must be STOPPED to attach or detach an interface',
  );
}

function attachInterface(call: Call, id: string) {
  const { cloud } = call;
  const { networkInterfaceIndex: index, ...spec } = call.body(AttachInterface);
  const prepare: Prepare = (instance, status) => {
    const added = draftInterface(call, instance.zoneId, { primaryV4AddressSpec: {}, ...spec, index });
    const verdict = spec.securityGroupIds.length > 0 ? 'accept' : cloud.settings.attachWithoutGroups;
    const doom = judge(
      verdict,
      CODE.invalidArgument,
      'Request validation error: securityGroupIds: field is required',
    );
    return swap(cloud, instance, undefined, added, doom ?? judgeHotPlug(cloud, status));
  };
  return update(call, id, 'AttachInstanceNetworkInterface', prepare, {
    metadata: { networkInterfaceIndex: index },
  });
}

function detachInterface(call: Call, id: string) {
  const metadata = call.body(DetachInterface);
  const prepare: Prepare = (instance, status) => {
    const old = interfaceAt(instance, metadata.networkInterfaceIndex);
    if (instance.networkInterfaces.length === 1) wrongState('The only network interface cannot be detached');
    return swap(call.cloud, instance, old, undefined, judgeHotPlug(call.cloud, status));
  };
  return update(call, id, 'DetachInstanceNetworkInterface', prepare, { metadata });
}

export const interfaceRoutes: Routes<Call> = {
  'POST /instances/:id/addOneToOneNat': addNat,
  'POST /instances/:id/removeOneToOneNat': removeNat,
  'PATCH /instances/:id/updateNetworkInterface': updateInterface,
  'POST /instances/:id:attachNetworkInterface': attachInterface,
  'POST /instances/:id:detachNetworkInterface': detachInterface,
};
