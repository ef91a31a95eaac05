/** What the status says about a server. */
import type { VmFacts } from '../../api/instance-status.ts';
import { found, type Lookup } from '../../plan/lookup.ts';
import { unlessEmpty } from '../shared/describing.ts';
import { diskFacts, networkFacts, timeOf } from '../shared/facts.ts';
import { withoutMarker } from '../shared/markers.ts';
import type { Image } from './directory.ts';
import { PASSWORD_KEY } from './markers.ts';
import { presentImageId, type Observed } from './observe.ts';
import type { Matching } from './plan/nics.ts';
import { publicIpOn } from './plan/public-ips.ts';
import { ipv4sOf, type Port } from './ports.ts';
import type { Server } from './server.ts';
import { storageOf } from './storage.ts';

type ObservedVm = Observed & { server: Server };

function interfaceOf(observed: ObservedVm, port: Port) {
  const addresses = port.fixed_ips.map(({ ip_address }) => ip_address);
  const isNamed = (address: string) => observed.target.nics.some(({ spec }) => spec.ipv4 === address);
  return {
    network: observed.networks.find(({ id }) => id === port.network_id)?.name || port.network_id,
    port: port.id,
    mac: port.mac_address,
    ipv4: addresses.find(isNamed) ?? ipv4sOf(port)[0],
    ipv6: addresses.find((address) => address.includes(':')),
    publicIP: publicIpOn(observed, port)?.floating_ip_address,
  };
}

function interfaceFacts(observed: ObservedVm, { wanted, former, others }: Matching): VmFacts {
  const { server, target } = observed;
  const isAttachedPort = (port: Port | undefined): port is Port => port?.device_id === server.id;
  const ports = [...target.nics.map((nic) => wanted.get(nic)), ...former.values(), ...others].filter(
    isAttachedPort,
  );
  const networkInterfaces = ports.map((port) => interfaceOf(observed, port));

  const primary = target.nics.find(({ spec }) => spec.primary);
  const chosen = networkInterfaces.find(({ port }) => primary && port === wanted.get(primary)?.id);
  const { accessIPv4, accessIPv6 } = server.raw;
  return networkFacts(networkInterfaces, chosen, {
    accessIPv4: accessIPv4 || undefined,
    accessIPv6: accessIPv6 || undefined,
  });
}

export function factsOf(observed: ObservedVm, matching: Matching, image: Lookup<Image> | undefined): VmFacts {
  const { server, flavor } = observed;
  const metadata = withoutMarker(server.metadata);
  if (PASSWORD_KEY in metadata) metadata[PASSWORD_KEY] = '[redacted]';
  return {
    machineType: flavor.name ?? flavor.id,
    image: found(image)?.name || presentImageId(observed),
    zone: server.zone,
    ...interfaceFacts(observed, matching),
    disks: diskFacts(storageOf(observed)).sort(
      (a, b) => Number(b.boot ?? 0) - Number(a.boot ?? 0) || (a.name ?? a.id).localeCompare(b.name ?? b.id),
    ),
    metadata: unlessEmpty(metadata),
    tags: server.tags,
    fault: server.fault,
    createdAt: timeOf(server.raw.created),
    launchedAt: timeOf(server.raw['OS-SRV-USG:launched_at']),
    updatedAt: timeOf(server.raw.updated),
  };
}
