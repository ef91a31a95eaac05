/** What a rebuild or a deletion erases. */
import type { Loss } from '../../../plan/cloud.ts';
import type { Flavor } from '../directory.ts';
import { BOOT_DISK } from '../markers.ts';
import { diskNameOf, type Holdings } from '../survey.ts';
import type { Volume } from '../volumes.ts';

/** A volume that the spec names by id is the user's, even if we once made it. */
export function isOwnBootVolume(holdings: Holdings, volume: Volume): boolean {
  return diskNameOf(holdings, volume) === BOOT_DISK && holdings.intent.spec.bootDisk?.diskId !== volume.id;
}

export function lossOfVolume(holdings: Holdings, volume: Volume): Loss {
  const ownBootDisk = isOwnBootVolume(holdings, volume) && !holdings.intent.owner.adopted;
  const name = diskNameOf(holdings, volume);
  const kind =
    name === BOOT_DISK
      ? 'the boot volume'
      : `the volume${name === undefined ? '' : ` of dataDisks[${name}],`}`;
  return { what: `${kind} ${volume.id}`, ownBootDisk };
}

/** The disks on the hypervisor. They go with any rebuild or deletion. */
export function localLosses({ server, intent }: Holdings, flavor: Partial<Flavor>): Loss[] {
  if (!server) return [];
  const bootDisk = {
    what: `the boot disk of the VM ${server.id}`,
    ownBootDisk: intent.owner.attempt !== undefined,
  };
  const ephemeral = { what: `the ephemeral disks of the VM ${server.id}`, ownBootDisk: false };
  return [
    ...(server.imageId === undefined ? [] : [bootDisk]),
    ...(flavor['OS-FLV-EXT-DATA:ephemeral'] ? [ephemeral] : []),
  ];
}
