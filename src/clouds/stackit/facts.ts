/** What the status says about a VM. */
import type { VmFacts } from '../../api/instance-status.ts';
import { found } from '../../plan/lookup.ts';
import { unlessEmpty } from '../shared/describing.ts';
import { diskFacts, networkFacts } from '../shared/facts.ts';
import { withoutMarker } from '../shared/markers.ts';
import { presentImageId, type ObservedVm } from './observe.ts';
import type { Matching } from './plan/nics.ts';
import type { ServerNic } from './resources.ts';
import { nicOn, type StackitVm } from './server.ts';
import { storageOf } from './storage.ts';

function interfaceOf({ networkName: network, nicId: port, mac, ipv4, ipv6, publicIp: publicIP }: ServerNic) {
  return { network, port, mac, ipv4, ipv6, publicIP };
}

/** In the order of the spec, since STACKIT's own means nothing. */
function interfaceFacts(vm: StackitVm, { wanted }: Matching): VmFacts {
  const listed = wanted.flatMap(({ nic }) => nicOn(vm, nic?.id) ?? []);
  const nics = [...listed, ...vm.nics.filter((nic) => !listed.includes(nic))];
  const primary = nicOn(vm, wanted.find(({ spec }) => spec.primary)?.nic?.id);
  return networkFacts(nics.map(interfaceOf), primary && interfaceOf(primary));
}

export function factsOf(observed: ObservedVm, matching: Matching): VmFacts {
  const { vm, presentImage } = observed;
  const { machineType, status, createdAt, launchedAt, updatedAt } = vm.raw;
  return {
    machineType,
    image: found(presentImage)?.name ?? presentImageId(observed),
    zone: vm.zone,
    cloudState: status,
    ...interfaceFacts(vm, matching),
    disks: unlessEmpty(diskFacts(storageOf(observed))),
    labels: unlessEmpty(withoutMarker(vm.labels)),
    metadata: unlessEmpty(vm.metadata),
    fault: vm.fault,
    createdAt,
    launchedAt,
    updatedAt,
  };
}
