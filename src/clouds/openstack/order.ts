/** The order in which a guest sees its interfaces and volumes, as far as Nova shows it. */
import { placeIn, reordered } from '../../plan/order.ts';
import type { Port } from './ports.ts';
import type { Server } from './server.ts';

/**
 * Only a server's `addresses` follow the guest's order: the networks by their first interface, and the interfaces within
 * each network. Nova's list of interfaces is in Neutron's order, which is none.
 */
function shownByNetwork({ raw }: Server, ports: Port[]): Port[][] {
  return Object.values(raw.addresses ?? {})
    .map((entries) => [...new Set(entries.map((entry) => entry['OS-EXT-IPS-MAC:mac_addr']))])
    .map((macs) => macs.flatMap((mac) => ports.filter(({ mac_address }) => mac_address === mac)))
    .filter((group) => group.length > 0);
}

/** JavaScript moves a key that is a number to the front. */
const showsNetworkOrder = ({ raw }: Server) =>
  !Object.keys(raw.addresses ?? {}).some((name) => /^(0|[1-9]\d*)$/.test(name));

/** `guess` has the server's ports, and is followed wherever Nova does not contradict it. */
export function inGuestOrder(server: Server, guess: Port[]): Port[] {
  const groups = shownByNetwork(server, guess);
  const ports = groups.reduce((sorted, group) => reordered(sorted, (port) => placeIn(group, port)), guess);
  const starts = groups.map((group) => ports.findIndex((port) => group.includes(port)));
  const agrees = starts.every((start, index) => start > (starts[index - 1] ?? -1));
  return agrees || !showsNetworkOrder(server)
    ? ports
    : reordered(ports, (port) => placeIn(groups.flat(), port));
}

/** A network's second interface may come before or after the first of a later network. */
export function isOrderKnown(server: Server, ports: Port[]): boolean {
  const groups = shownByNetwork(server, ports);
  const isEachShown = groups.flat().length === ports.length;
  const mayInterleave = groups.slice(0, -1).some((group) => group.length > 1);
  return (
    ports.length < 2 || (isEachShown && !mayInterleave && (groups.length < 2 || showsNetworkOrder(server)))
  );
}

/** Sorts as text in the order of the bus: `/dev/vdz` before `/dev/vdaa`, and a volume with no device last. */
export const deviceRank = (device: string | null | undefined) =>
  /d([a-z]+)\d*$/.exec(device ?? '')?.[1]?.padStart(3, '0') ?? 'zzz';

export function volumesInGuestOrder({ volumes }: Server, devices: Record<string, string | null | undefined>) {
  return volumes.toSorted((a, b) => deviceRank(devices[a.id]).localeCompare(deviceRank(devices[b.id])));
}
