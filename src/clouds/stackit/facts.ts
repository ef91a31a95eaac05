/** What the status says about a VM. */
import type { VmFacts } from '../../api/instance-status.ts';
import { unlessEmpty } from '../shared/describing.ts';
import { dataSlots } from '../shared/disk-ledger.ts';
import { withoutMarker } from '../shared/markers.ts';
import { found } from '../shared/names.ts';
import { ledgerOf, volumeIn } from './holdings.ts';
import type { Matching } from './plan/nics.ts';
import { nicOn, volumeIdsOf, type StackitVm } from './server.ts';
import { presentImageId, type Survey } from './survey.ts';

type Surveyed = Survey & { vm: StackitVm };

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

function diskFacts(survey: Surveyed): VmFacts['disks'] {
  const disks = volumeIdsOf(survey.vm).map((id) => ({
    id,
    name: dataSlots(survey).find((slot) => ledgerOf(survey).diskFor(slot)?.id === id)?.role,
    boot: id === survey.vm.bootVolumeId || undefined,
    sizeGiB: volumeIn(survey, id)?.size,
    type: volumeIn(survey, id)?.performanceClass,
  }));
  return disks.length > 0 ? disks : undefined;
}

export function factsOf(survey: Surveyed, matching: Matching): VmFacts {
  const { vm, presentImage } = survey;
  const { machineType, status, createdAt, launchedAt, updatedAt } = vm.raw;
  return {
    machineType,
    image: found(presentImage)?.name ?? presentImageId(survey),
    zone: vm.zone,
    cloudState: status,
    ...networkFacts(vm, matching),
    disks: diskFacts(survey),
    labels: unlessEmpty(withoutMarker(vm.labels)),
    metadata: unlessEmpty(vm.metadata),
    fault: vm.fault,
    createdAt,
    launchedAt,
    updatedAt,
  };
}
