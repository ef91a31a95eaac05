/** What the status says about a VM. */
import type { VmFacts } from '../../api/instance-status.ts';
import { nameInSpec } from '../../plan/disks/ownership.ts';
import { found } from '../../plan/lookup.ts';
import { unlessEmpty } from '../shared/describing.ts';
import { withoutMarker } from '../shared/markers.ts';
import { volumeIn } from './dependents.ts';
import { presentImageId, type Observed } from './observe.ts';
import type { Matching } from './plan/nics.ts';
import { nicOn, volumeIdsOf, type StackitVm } from './server.ts';
import { storageOf } from './storage.ts';

type Surveyed = Observed & { vm: StackitVm };

/** In the order of the spec, since STACKIT's own means nothing. */
function networkFacts(vm: StackitVm, { wanted }: Matching): VmFacts {
  const listed = wanted.flatMap(({ nic }) => nicOn(vm, nic?.id) ?? []);
  const nics = [...listed, ...vm.nics.filter((nic) => !listed.includes(nic))];
  const primary = nicOn(vm, wanted.find(({ spec }) => spec.primary)?.nic?.id);
  const first = (kind: 'publicIp' | 'ipv4' | 'ipv6') =>
    (primary ? [primary] : nics).find((nic) => nic[kind])?.[kind];
  const accessIPv4 = first('publicIp') ?? first('ipv4');
  const accessIPv6 = first('ipv6');
  return {
    networkInterfaces: nics.map(({ networkName, nicId, mac, ipv4, ipv6, publicIp }) => ({
      network: networkName,
      port: nicId,
      mac,
      ipv4,
      ipv6,
      publicIP: publicIp,
    })),
    accessIPv4,
    accessIPv6,
    address: accessIPv4 ?? accessIPv6,
  };
}

function diskFacts(observed: Surveyed): VmFacts['disks'] {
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

export function factsOf(observed: Surveyed, matching: Matching): VmFacts {
  const { vm, presentImage } = observed;
  const { machineType, status, createdAt, launchedAt, updatedAt } = vm.raw;
  return {
    machineType,
    image: found(presentImage)?.name ?? presentImageId(observed),
    zone: vm.zone,
    cloudState: status,
    ...networkFacts(vm, matching),
    disks: diskFacts(observed),
    labels: unlessEmpty(withoutMarker(vm.labels)),
    metadata: unlessEmpty(vm.metadata),
    fault: vm.fault,
    createdAt,
    launchedAt,
    updatedAt,
  };
}
