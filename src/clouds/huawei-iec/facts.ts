/** What the status says about a VM. */
import type { VmFacts } from '../../api/instance-status.ts';
import { found } from '../../plan/lookup.ts';
import { networkFacts, timeOf } from '../shared/facts.ts';
import { isCopyName } from './copy-name.ts';
import type { ObservedVm } from './observe.ts';
import type { Nic } from './place.ts';
import { namesOfVolumes } from './plan/disks.ts';
import { isBootDisk, type IecVm } from './server.ts';

export const publicAddressOf = ({ addresses }: IecVm, { port }: Nic) =>
  addresses.find(
    (address) => address['OS-EXT-IPS:type'] === 'floating' && address['OS-EXT-IPS:port_id'] === port.id,
  )?.addr;

function interfaceOf({ vm, vpcs }: ObservedVm, nic: Nic) {
  const { port, subnet } = nic;
  const addresses = (port.fixed_ips ?? []).flatMap(({ ip_address }) => ip_address || []);
  return {
    network: vpcs.find(({ id }) => id === subnet?.vpc_id)?.name ?? port.network_id ?? '',
    subnet: subnet?.name,
    port: port.id,
    mac: port.mac_address,
    ipv4: addresses.find((address) => !address.includes(':')),
    ipv6: addresses.find((address) => address.includes(':')),
    publicIP: publicAddressOf(vm, nic),
  };
}

function interfaceFacts(observed: ObservedVm): VmFacts {
  const networkInterfaces = observed.nics.map((nic) => interfaceOf(observed, nic));
  const primary = observed.wanted.find(({ spec }) => spec.primary)?.port;
  return networkFacts(
    networkInterfaces,
    networkInterfaces.find(({ port }) => port === primary?.id),
  );
}

function diskFacts(observed: ObservedVm): VmFacts['disks'] {
  const names = namesOfVolumes(observed);
  return observed.volumes.map((volume) => ({
    id: volume.id,
    name: names.get(volume),
    boot: isBootDisk(volume) || undefined,
    bootIndex: /^-?\d+$/.test(volume.bootIndex ?? '') ? Number(volume.bootIndex) : undefined,
    device: volume.device || undefined,
    sizeGiB: volume.size,
    type: volume.volume_type,
  }));
}

/** A restored VM shows its copy. */
function shownImage({ vm: { raw, imageId }, intent }: ObservedVm): string | undefined {
  const name = raw.metadata?.image_name;
  return isCopyName(name) ? intent.applied.image : name || imageId;
}

export function factsOf(observed: ObservedVm): VmFacts {
  const { vm, presentSite } = observed;
  const { raw } = vm;
  const image = found(observed.image);
  return {
    machineType: raw.flavor?.name || raw.flavor?.id,
    image: image && image.id === observed.presentImageId ? image.name : shownImage(observed),
    zone: presentSite?.name,
    cloudState: raw.status,
    ...interfaceFacts(observed),
    disks: diskFacts(observed),
    fault: vm.fault,
    createdAt: timeOf(raw.created),
    launchedAt: timeOf(raw['OS-SRV-USG:launched_at']),
    updatedAt: timeOf(raw.updated),
    huaweiIec: {
      edgeCloudId: raw.edgecloud_id,
      edgeCloudName: raw.edgecloud_name,
      originServerId: raw.origin_server_id,
    },
  };
}
