/** What the status says about a VM. Metadata is left out: on Yandex it holds the user data, and often other secrets. */
import type { VmFacts } from '../../api/instance-status.ts';
import { found } from '../../plan/lookup.ts';
import { unlessEmpty } from '../shared/describing.ts';
import { diskFacts, networkFacts } from '../shared/facts.ts';
import { withoutMarker } from '../shared/markers.ts';
import type { YandexVm } from './instance.ts';
import { natOf } from './nic.ts';
import { rawBootDisk, type ObservedVm } from './observe.ts';
import type { Matching } from './plan/nics.ts';
import { type Nic } from './resources.ts';
import { storageOf } from './storage.ts';

const IP_VERSIONS: Record<string, string | undefined> = { IPV4: 'IPv4', IPV6: 'IPv6' };

function interfaceOf(nic: Nic) {
  return {
    // The instance does not name its networks.
    network: nic.subnetId,
    subnet: nic.subnetId,
    index: Number(nic.index),
    mac: nic.macAddress,
    ipv4: nic.primaryV4Address?.address || undefined,
    ipv6: nic.primaryV6Address?.address || undefined,
    publicIP: natOf(nic)?.address || undefined,
    publicIPVersion: IP_VERSIONS[natOf(nic)?.ipVersion ?? ''],
  };
}

function interfaceFacts({ nics }: YandexVm, { wanted }: Matching): VmFacts {
  const primary = wanted.find(({ spec }) => spec.primary)?.nic;
  return networkFacts(nics.map(interfaceOf), primary && interfaceOf(primary));
}

export function factsOf(observed: ObservedVm, matching: Matching): VmFacts {
  const { vm, presentImage } = observed;
  const { platformId, status, fqdn, createdAt } = vm.raw;
  return {
    machineType: platformId,
    image: found(presentImage)?.name || rawBootDisk(observed)?.sourceImageId || undefined,
    zone: vm.zone,
    cloudState: status,
    fqdn,
    ...interfaceFacts(vm, matching),
    disks: diskFacts(storageOf(observed)),
    labels: unlessEmpty(withoutMarker(vm.labels)),
    fault: vm.fault,
    createdAt,
  };
}
