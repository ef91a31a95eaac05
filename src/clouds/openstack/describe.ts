/** A server in the words of a manifest. */
import type { InstanceSpec, NetworkInterface } from '../../api/instance-spec.ts';
import type { Description, Intent } from '../../plan/cloud.ts';
import {
  dataDiskName,
  describeMetadata,
  imageText,
  sharedGroups,
  unlessEmpty,
} from '../shared/describing.ts';
import { nameIn } from '../shared/names.ts';
import type { Directory } from './directory.ts';
import { attachedPorts, presentFlavor, readDependents, rootVolume, type Dependents } from './observe.ts';
import { takesGroups } from './plan/nics.ts';
import { isSelfAssigned, type Port } from './ports.ts';
import type { Sources } from './resolve.ts';
import type { Server } from './server.ts';

const ASKS_NOTHING: Intent = {
  spec: {},
  objectName: '',
  owner: { instance: '', namespace: '', cluster: '' },
  asked: {},
  applied: {},
  pins: {},
  createOnly: [],
  wantsReboot: false,
  foundBusy: false,
};

function disksOf(dependents: Dependents, server: Server): InstanceSpec {
  const root = rootVolume(dependents);
  const disks = server.volumes.map(({ id, autoDelete }) => ({
    diskId: id,
    deleteWithInstance: autoDelete === true || undefined,
  }));
  const data = disks
    .filter(({ diskId }) => diskId !== root?.id)
    .sort((a, b) => a.diskId.localeCompare(b.diskId));
  return {
    bootDisk: disks.find(({ diskId }) => diskId === root?.id),
    dataDisks: unlessEmpty(data.map((disk, index) => ({ name: dataDiskName(index), ...disk }))),
  };
}

async function interfaceOf(
  directory: Directory,
  { floatingIps }: Dependents,
  port: Port,
): Promise<NetworkInterface> {
  const address = floatingIps.find(({ port_id }) => port_id === port.id)?.floating_ip_address;
  const publicIP = address === undefined ? undefined : { address };
  // The ports that Nova makes have no name. One that has is the user's, and must outlive the VM.
  if (port.name) return { port: port.id, publicIP };
  const addresses = port.fixed_ips.map(({ ip_address }) => ip_address);
  return {
    network: nameIn(await directory.networks(), port.network_id),
    ipv4: addresses.find((each) => !each.includes(':')),
    ipv6: addresses.find((each) => each.includes(':') && !isSelfAssigned(each)),
    publicIP,
  };
}

export async function describe(sources: Sources, server: Server): Promise<Description> {
  const { directory } = sources;
  const { raw, imageId } = server;
  const dependents = await readDependents(sources, ASKS_NOTHING, server, false);
  const flavor = await presentFlavor(sources, server);
  const ports = attachedPorts(dependents);
  const guarded = ports.filter(takesGroups);
  const groupIds = sharedGroups(guarded.map((port) => port.security_groups ?? []));
  const groups = await directory.securityGroups();
  const { metadata, omissions } = describeMetadata(server.metadata);
  const [group] = raw.server_groups ?? [];
  const spec: InstanceSpec = {
    name: raw.name,
    description: raw.description || undefined,
    zone: server.zone,
    machineType: flavor.name ?? flavor.id,
    image: imageId && (await imageText(directory, imageId)),
    ...disksOf(dependents, server),
    networkInterfaces: unlessEmpty(
      await Promise.all(ports.map((port) => interfaceOf(directory, dependents, port))),
    ),
    securityGroups: groupIds?.map((id) => nameIn(groups, id)).sort(),
    keyPair: raw.key_name ?? undefined,
    metadata,
    tags: unlessEmpty(server.tags),
    openstack: unlessEmpty({
      configDrive: /^(true|1)$/i.test(raw.config_drive ?? '') || undefined,
      schedulerHints: group === undefined ? undefined : { group },
    }),
  };
  if (guarded.length > 0 && !groupIds) omissions.push('Its ports have different security groups.');
  for (const port of ports.filter(({ name }) => !name)) {
    if (port.allowed_address_pairs?.length) omissions.push(`Its port ${port.id} has allowed address pairs.`);
    if (port.fixed_ips.filter(({ ip_address }) => !ip_address.includes(':')).length > 1)
      omissions.push(`Its port ${port.id} has more than one IPv4 address.`);
  }
  return { spec, omissions };
}
