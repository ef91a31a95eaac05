/** What the status says about a VM. */
import type { VmFacts } from '../../api/instance-status.ts';
import { nameInSpec } from '../../plan/disks/ownership.ts';
import { found } from '../../plan/lookup.ts';
import { unlessEmpty } from '../shared/describing.ts';
import { networkFacts } from '../shared/facts.ts';
import { withoutMarker } from '../shared/markers.ts';
import { volumeIn } from './dependents.ts';
import { presentImageId, type Observed } from './observe.ts';
import type { Matching } from './plan/nics.ts';
import type { ServerNic } from './resources.ts';
import { nicOn, volumeIdsOf, type StackitVm } from './server.ts';
import { storageOf } from './storage.ts';

type ObservedVm = Observed & { vm: StackitVm };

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

function diskFacts(observed: ObservedVm): VmFacts['disks'] {
  const storage = storageOf(observed);
  const disks = volumeIdsOf(observed.vm).map((id) => ({
    id,
    name: nameInSpec(storage, id),
    boot: id === observed.vm.bootVolumeId || undefined,
    sizeGiB: volumeIn(observed, id)?.size,
    type: volumeIn(observed, id)?.performanceClass,
  }));
  return disks.length > 0 ? disks : undefined;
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
    disks: diskFacts(observed),
    labels: unlessEmpty(withoutMarker(vm.labels)),
    metadata: unlessEmpty(vm.metadata),
    fault: vm.fault,
    createdAt,
    launchedAt,
    updatedAt,
  };
}
