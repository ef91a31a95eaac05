import type { Cloud } from '../cloud.ts';
import { refuse } from '../errors.ts';
import { HOSTS, type Flavor, type Host, type Server } from './model.ts';

export const NO_VALID_HOST = 'No valid host was found. ';

/** Hosts never fill up, but no flavor beyond this fits on one. */
const LARGEST = { vcpus: 1000, ramMiB: 800_000, diskGiB: 600_000 };

/**
 * Spreads new servers over the hosts, and moves an old one whenever it may: a client must cope with
 * a server that changes zone when it was not pinned to one.
 */
export function pickHost(cloud: Cloud, server: Server, flavor: Flavor, forced?: string): Host | undefined {
  const { fullZones, unavailableZones, downCell } = cloud.settings;
  if (flavor.vcpus > LARGEST.vcpus || flavor.ramMiB > LARGEST.ramMiB || flavor.diskGiB > LARGEST.diskGiB) {
    return undefined;
  }
  const fitting = HOSTS.filter(
    (host) =>
      host.zone === (server.pinnedZone ?? host.zone) &&
      host.name === (forced ?? host.name) &&
      host.zone !== downCell?.zone &&
      ![...fullZones, ...unavailableZones].includes(host.zone) &&
      suitsGroup(server, host),
  );
  const elsewhere = fitting.filter((host) => host.zone !== server.cell);
  const choice = elsewhere.length > 0 ? elsewhere : fitting;
  return choice[(server.sequence - 1) % choice.length];
}

export function place(server: Server, host: Host | undefined): void {
  server.host = host;
  server.cell = host?.zone ?? server.cell;
}

export function requireZone({ settings }: Cloud, zone: string): void {
  if (!HOSTS.some((host) => host.zone === zone) || settings.unavailableZones.includes(zone))
    refuse(400, 'The requested availability zone is not available');
}

function suitsGroup(server: Server, host: Host): boolean {
  const { group } = server;
  if (!group || group.policy.startsWith('soft-')) return true;
  const placed = [...group.members].filter((member) => member !== server && member.host);
  const here = placed.filter((member) => member.host === host).length;
  return group.policy === 'affinity' ? here === placed.length : here < (group.maxPerHost ?? 1);
}
