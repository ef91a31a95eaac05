/** What the status says about an instance. */
import type { VmFacts } from '../../api/instance-status.ts';
import { nameInSpec } from '../../plan/disks/ownership.ts';
import { unlessEmpty } from '../shared/describing.ts';
import { networkFacts } from '../shared/facts.ts';
import { withoutMarker } from '../shared/markers.ts';
import type { GceVm } from './instance.ts';
import { canonicalAddress } from './nic.ts';
import { nameOf, spelling } from './paths.ts';
import { shownValue } from './plan/entries.ts';
import { runLimitEnd } from './plan/machine.ts';
import type { Matching } from './plan/nics.ts';
import type { Nic } from './resources.ts';
import { diskAt, presentBootDisk, storageOf, type Dependents } from './storage.ts';

type ObservedVm = Dependents & { vm: GceVm };

/** GCE writes its times with an offset. */
function timeOf(time: string | number | undefined): string | undefined {
  const date = new Date(time ?? NaN);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().replace(/\.\d+Z$/, 'Z');
}

function interfaceFacts({ vm, place }: ObservedVm, { pairings }: Matching): VmFacts {
  const interfaceOf = (nic: Nic) => ({
    network: spelling(nic.network ?? nic.networkAttachment ?? '', place),
    subnet: nic.subnetwork && spelling(nic.subnetwork, place),
    index: vm.nics.indexOf(nic),
    ipv4: nic.networkIP,
    ipv6: canonicalAddress(nic.ipv6AccessConfigs?.[0]?.externalIpv6 ?? nic.ipv6Address),
    publicIP: nic.accessConfigs?.[0]?.natIP,
    publicIPVersion: nic.accessConfigs?.length ? 'IPv4' : undefined,
  });
  const primary = pairings.find(({ spec }) => spec.primary)?.held;
  return networkFacts(vm.nics.map(interfaceOf), primary && interfaceOf(primary));
}

function diskFacts(observed: ObservedVm): VmFacts['disks'] {
  const storage = storageOf(observed);
  return observed.vm.disks.map(({ source, boot, diskSizeGb }) => {
    const disk = diskAt(observed, source);
    return {
      id: spelling(source, observed.place),
      name: nameInSpec(storage, source),
      boot: boot === true || undefined,
      sizeGiB: Number(disk?.sizeGb ?? diskSizeGb) || undefined,
      type: disk && nameOf(disk.type),
    };
  });
}

export function factsOf(observed: ObservedVm, matching: Matching): VmFacts {
  const { vm, place } = observed;
  const { raw } = vm;
  const image = presentBootDisk(observed)?.sourceImage;
  const metadata = Object.entries(vm.metadata).map(([key, value]) => [key, shownValue(key, value)] as const);
  const endsInDeletion = vm.power === 'Running' && raw.scheduling?.instanceTerminationAction === 'DELETE';
  return {
    machineType: nameOf(raw.machineType),
    image: image && spelling(image, place),
    zone: vm.zone,
    cloudState: raw.status,
    fqdn: raw.hostname,
    ...interfaceFacts(observed, matching),
    disks: diskFacts(observed),
    labels: unlessEmpty(withoutMarker(vm.labels)),
    metadata: unlessEmpty(Object.fromEntries(metadata)),
    tags: vm.tags.toSorted(),
    createdAt: timeOf(raw.creationTimestamp),
    launchedAt: timeOf(raw.lastStartTimestamp),
    deletionDueAt: endsInDeletion ? timeOf(runLimitEnd(vm)) : undefined,
  };
}
