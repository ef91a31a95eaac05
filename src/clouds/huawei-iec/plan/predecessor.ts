/**
 * What a successor takes from the old VM. A manifest has no words for much of it, so it is stored
 * apart, in `status.inherited.details`, for the next try if the first build fails.
 */
import { CloudError } from '../../../plan/errors.ts';
import { parse } from '../../shared/parse.ts';
import * as is from '../../shared/schema.ts';
import type { Diff, VmDiff } from '../observe.ts';
import { addressPairs, volumeDetails, type Volume } from '../resources.ts';
import { isBootDisk } from '../server.ts';
import { dataVolumes, namesOfVolumes } from './disks.ts';
import { ipOn, othersIps } from './public-ips.ts';

const formerNic = is.shape({
  subnetId: is.text,
  /** The spec has an entry for it. */
  isListed: is.flag,
  /** Unset if `securityGroups` governs it. */
  'groupIds?': is.texts,
  /** It has a public IP that the spec does not ask for. */
  isPublic: is.flag,
  hasIpv6: is.flag,
  addressPairs,
});
export type FormerNic = is.Static<typeof formerNic>;

/** Both lists are in the order that the guest has. */
const predecessor = is.shape({
  nics: is.list(formerNic),
  /** It has user data that the spec does not manage. That itself is secret, and stays in memory. */
  'hasUserData?': is.flag,
  'bootDisk?': volumeDetails,
  dataDisks: is.list(is.partial({ name: is.text, size: is.number, volume_type: is.text })),
});
export type Predecessor = is.Static<typeof predecessor>;

const shapeOf = ({ size, volume_type }: Volume) => ({ size, volume_type });

export function predecessorOf(diff: VmDiff): Predecessor {
  const { observed, intent } = diff;
  const { wanted, volumes } = observed;
  const nics = observed.nics.map(({ port, subnet }): FormerNic => {
    const isListed = wanted.some((nic) => nic.port === port);
    const isGoverned = intent.spec.securityGroups !== undefined && (isListed || wanted.length === 0);
    return {
      subnetId: subnet?.id ?? '',
      isListed,
      groupIds: isGoverned ? undefined : port.security_groups,
      isPublic: othersIps(observed).some((ip) => ip === ipOn(observed, port)),
      hasIpv6: port.fixed_ips?.some(({ ip_address }) => ip_address?.includes(':')) ?? false,
      addressPairs: (port.allowed_address_pairs ?? []).map(({ ip_address, mac_address }) => ({
        ip_address,
        // The new port has a MAC address of its own.
        mac_address: mac_address === port.mac_address ? undefined : mac_address || undefined,
      })),
    };
  });
  const [boot, names] = [volumes.find(isBootDisk), namesOfVolumes(observed)];
  const dataDisks = dataVolumes(observed).map((volume) => ({ name: names.get(volume), ...shapeOf(volume) }));
  const hasUserData = observed.vm.userData !== undefined && !diff.isManaged('userData');
  return { nics, hasUserData, bootDisk: boot && shapeOf(boot), dataDisks };
}

/** For a VM that is made while there is none. */
export function storedPredecessor({ intent: { inherited } }: Diff): Predecessor {
  if (!inherited?.details) return { nics: [], dataDisks: [] };
  const malformed = (problem: string) =>
    new CloudError('unavailable', `status.inherited cannot be read: ${problem}. Undo any edit of it.`);
  return parse(predecessor, structuredClone(inherited.details), 'details', malformed);
}
