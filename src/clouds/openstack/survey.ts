/** Reads all that a plan depends on, so that planning itself needs no request. */
import type { Intent } from '../../plan/cloud.ts';
import { isSameOwner, ownerIn } from '../../plan/owner.ts';
import { found, type Named } from '../shared/names.ts';
import { isUuid, type Flavor, type Network } from './directory.ts';
import { BOOT_DISK, descriptionMarker, DISK_KEY } from './markers.ts';
import { listFloatingIps, listPorts, type FloatingIp, type Port } from './ports.ts';
import { bootsFromVolume, type Sources, type Target } from './resolve.ts';
import type { Server } from './server.ts';
import { listMarkedVolumes, readVolume, type Volume } from './volumes.ts';

/** The VM, what is attached to it, and what else carries its marker. */
export interface Holdings {
  intent: Intent;
  server: Server | undefined;
  microversion: number;
  /** Attached ones, oldest first; then spare ones of our own. */
  ports: Port[];
  floatingIps: FloatingIp[];
  volumes: Volume[];
}

export interface Survey extends Holdings {
  target: Target;
  /** Cinder's microversion, if there are volumes to ask about. */
  volumeMicroversion: number;
  /** The zone to make volumes in, if Cinder has the VM's. */
  volumeZone: string | undefined;
  /** Ports of others that hold a fixed address which the spec asks for. */
  addressHolders: Port[];
  networks: Network[];
  groups: Named[];
  /** The server's present flavor, as far as it can be known. */
  flavor: Partial<Flavor>;
}

const unique = <T extends { id: string }>(items: T[]) =>
  items.filter((item, index) => items.findIndex(({ id }) => id === item.id) === index);

/** `isThorough`: look for leftovers even where the spec gives no cause to expect any. */
export async function readHoldings(
  { api }: Sources,
  intent: Intent,
  server: Server | undefined,
  isThorough: boolean,
): Promise<Holdings> {
  const { spec, owner, asked, applied } = intent;
  const mentions = (pattern: RegExp) =>
    Object.keys({ ...asked, ...applied }).some((field) => pattern.test(field));
  const description = descriptionMarker(owner);
  const isFirstBuild = !server && Object.keys(applied).length === 0;
  const mayOwnPorts = isFirstBuild
    ? mentions(/^networkInterfaces\[.*([,=]|\.publicIP$)/)
    : mentions(/^networkInterfaces/);
  const mayOwnVolumes = bootsFromVolume(spec) || mentions(/^dataDisks/);
  const hasPublicIp = Object.values(server?.raw.addresses ?? {})
    .flat()
    .some((address) => address['OS-EXT-IPS:type'] === 'floating');
  const mayHavePublicIps = isThorough || hasPublicIp || mentions(/\.publicIP$/);

  const [attached, ownPorts, ownIps, attachedVolumes, ownVolumes] = await Promise.all([
    server ? listPorts(api, { device_id: server.id }) : [],
    isThorough || mayOwnPorts ? listPorts(api, { description }) : [],
    mayHavePublicIps ? listFloatingIps(api, { description }) : [],
    Promise.all((server?.volumes ?? []).map(({ id }) => readVolume(api, id))),
    (isThorough || mayOwnVolumes) && (await api.hasService('volume')) ? listMarkedVolumes(api, owner) : [],
  ]);
  const ports = unique([...attached, ...ownPorts]);
  const onPorts =
    mayHavePublicIps && ports.length > 0
      ? await listFloatingIps(api, { port_id: ports.map(({ id }) => id) })
      : [];
  return {
    intent,
    server,
    microversion: (await api.identity()).microversion,
    ports,
    floatingIps: unique([...onPorts, ...ownIps]),
    volumes: unique([...attachedVolumes.filter((volume) => volume !== undefined), ...ownVolumes]),
  };
}

/** Adds the volumes that the spec names and wants deleted, which may no longer be attached. */
export async function withGivenVolumes({ api }: Sources, holdings: Holdings): Promise<Holdings> {
  const { bootDisk = {}, dataDisks = [] } = holdings.intent.spec;
  const ids = [bootDisk, ...dataDisks].flatMap(({ diskId = '', deleteWithInstance }) =>
    deleteWithInstance && isUuid(diskId) ? [diskId] : [],
  );
  const given = await Promise.all(ids.map((id) => readVolume(api, id)));
  return {
    ...holdings,
    volumes: unique([...holdings.volumes, ...given.filter((volume) => volume !== undefined)]),
  };
}

export async function readSurvey(
  sources: Sources,
  holdings: Holdings,
  target: Target,
  zone: string | undefined,
): Promise<Survey> {
  const { api, directory } = sources;
  const { server, ports, floatingIps } = holdings;
  const hasVolumes =
    (target.bootVolume !== undefined || target.dataDisks.some(({ spec }) => !spec.openstack?.local)) &&
    (await api.hasService('volume'));
  const givenPorts = target.nics.flatMap(({ given, spec }) => (spec.publicIP && found(given)?.id) ?? []);
  const wantedAddresses = target.nics.flatMap(({ spec, network }) => {
    const networkId = found(network)?.id;
    return [spec.ipv4, spec.ipv6].flatMap((address) =>
      address && networkId ? [{ address, networkId }] : [],
    );
  });

  const [onGivenPorts, holders] = await Promise.all([
    givenPorts.length > 0 ? listFloatingIps(api, { port_id: givenPorts }) : [],
    Promise.all(
      wantedAddresses.map(({ address, networkId }) =>
        api.list<Port>('network', '/ports', 'ports', {
          query: { network_id: networkId, fixed_ips: `ip_address=${address}` },
        }),
      ),
    ),
  ]);
  return {
    ...holdings,
    target,
    floatingIps: unique([...floatingIps, ...onGivenPorts]),
    volumeMicroversion: hasVolumes ? await api.volumeMicroversion() : 0,
    volumeZone: hasVolumes && zone !== undefined && (await directory.hasVolumeZone(zone)) ? zone : undefined,
    addressHolders: holders.flat().filter((holder) => !ports.some(({ id }) => id === holder.id)),
    networks: server ? await directory.networks() : [],
    groups: server && target.groups ? await directory.securityGroups() : [],
    flavor: await presentFlavor(sources, server),
  };
}

/** From microversion 2.47 a server has its flavor's name and sizes. Before, only the id. */
export async function presentFlavor(
  { directory }: Sources,
  server: Server | undefined,
): Promise<Partial<Flavor>> {
  const { id, original_name: name, ephemeral, ...sizes } = server?.raw.flavor ?? {};
  if (id === undefined) return { ...sizes, name, 'OS-FLV-EXT-DATA:ephemeral': ephemeral };
  return found(await directory.flavor(id)) ?? { id };
}

/** A VM that is being taken over still has things marked by its former owner. */
function ownersOf({ intent, server }: Holdings) {
  return server?.owner ? [intent.owner, server.owner] : [intent.owner];
}

export function isOwn(holdings: Holdings, { description }: Port | FloatingIp): boolean {
  return ownersOf(holdings).some((owner) => descriptionMarker(owner) === description);
}

/** The name that we gave the volume, if it is ours. */
export function diskNameOf(holdings: Holdings, { metadata = {} }: Volume): string | undefined {
  return ownersOf(holdings).some((owner) => isSameOwner(ownerIn(metadata), owner))
    ? metadata[DISK_KEY]
    : undefined;
}

export function isAttached({ server }: Holdings, { id }: Volume): boolean {
  return server?.volumes.some((volume) => volume.id === id) ?? false;
}

export function attachedPorts({ ports, server }: Holdings): Port[] {
  return ports.filter((port) => port.device_id === server?.id);
}

/** Only an admin is told a server's root device, but it is the first. */
export function rootVolume(holdings: Holdings): Volume | undefined {
  const { server, volumes } = holdings;
  if (!server || server.imageId !== undefined) return undefined;
  const attached = volumes.filter((volume) => isAttached(holdings, volume));
  const place = ({ attachments = [], bootable }: Volume) => {
    const device = attachments.find((attachment) => attachment.server_id === server.id)?.device ?? '';
    return `${bootable === 'true' ? 0 : 1}${/d([a-z]+)\d*$/.exec(device)?.[1]?.padStart(3, '0') ?? 'zzz'}`;
  };
  return (
    attached.find((volume) => diskNameOf(holdings, volume) === BOOT_DISK) ??
    attached.toSorted((a, b) => place(a).localeCompare(place(b)))[0]
  );
}
