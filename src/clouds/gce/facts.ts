/** What the status says about an instance. */
import type { VmFacts } from '../../api/instance-status.ts';
import type { Storage } from '../../plan/disks/model.ts';
import { bootDiskOf } from '../../plan/disks/ownership.ts';
import { unlessEmpty } from '../shared/describing.ts';
import { diskFacts, networkFacts, timeOf } from '../shared/facts.ts';
import { shownValue } from '../shared/guest-metadata/compare.ts';
import { withoutMarker } from '../shared/markers.ts';
import { canonicalAddress } from '../shared/network.ts';
import type { ObservedVm } from './observe.ts';
import { nameOf, spelling } from './paths.ts';
import { runLimitEnd } from './plan/machine.ts';
import type { Matching } from './plan/nics.ts';
import type { Nic } from './resources.ts';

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

export function factsOf(observed: ObservedVm, matching: Matching, storage: Storage): VmFacts {
  const { vm, place } = observed;
  const { raw } = vm;
  const image = bootDiskOf(storage)?.imageId;
  const metadata = Object.entries(vm.metadata).map(([key, value]) => [key, shownValue(key, value)] as const);
  const endsInDeletion = vm.power === 'Running' && raw.scheduling?.instanceTerminationAction === 'DELETE';
  return {
    machineType: nameOf(raw.machineType),
    image: image && spelling(image, place),
    zone: vm.zone,
    cloudState: raw.status,
    fqdn: raw.hostname,
    ...interfaceFacts(observed, matching),
    disks: diskFacts(storage, (path) => spelling(path, place)),
    labels: unlessEmpty(withoutMarker(vm.labels)),
    metadata: unlessEmpty(Object.fromEntries(metadata)),
    tags: vm.tags.toSorted(),
    createdAt: timeOf(raw.creationTimestamp),
    launchedAt: timeOf(raw.lastStartTimestamp),
    deletionDueAt: endsInDeletion ? timeOf(runLimitEnd(vm)) : undefined,
  };
}
