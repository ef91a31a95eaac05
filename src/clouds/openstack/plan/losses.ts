/** What a rebuild or a deletion erases. */
import type { Loss } from '../../../plan/cloud.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import type { Flavor } from '../directory.ts';
import { diskNameOf, type Dependents } from '../observe.ts';
import type { Volume } from '../volumes.ts';

export const LOCAL_BOOT_DISK =
  "the flavor's own disk never outlives its VM. Set bootDisk.sizeGiB to boot from a volume, or remove this.";

/** A volume that the spec names by id is the user's, even if we once made it. */
export function isGiven({ intent: { asked, spec } }: Dependents, { id }: Volume): boolean {
  return asked['bootDisk.diskId'] === id || (spec.dataDisks ?? []).some(({ diskId }) => diskId === id);
}

export function isOwnBootVolume(dependents: Dependents, volume: Volume): boolean {
  return diskNameOf(dependents, volume) === BOOT_DISK && !isGiven(dependents, volume);
}

export function lossOfVolume(dependents: Dependents, volume: Volume): Loss {
  const ownBootDisk = isOwnBootVolume(dependents, volume) && !dependents.intent.owner.adopted;
  const marked = diskNameOf(dependents, volume);
  const disk = dependents.intent.spec.dataDisks?.find(({ name, diskId }) =>
    diskId === undefined ? name === marked : diskId === volume.id,
  );
  const kind = disk ? `the volume of dataDisks[${disk.name}],` : 'the boot volume';
  return { what: `${kind} ${volume.id}`, ownBootDisk, diskId: volume.id };
}

/** The disks on the hypervisor. They go with any rebuild or deletion. */
export function localLosses({ server, intent }: Dependents, flavor: Partial<Flavor>): Loss[] {
  if (!server) return [];
  const bootDisk = {
    what: `the boot disk of the VM ${server.id}`,
    ownBootDisk: intent.owner.attempt !== undefined,
  };
  const ephemeral = { what: `the ephemeral disks of the VM ${server.id}`, ownBootDisk: false };
  // An old Nova cannot tell the sizes of a flavor that has been deleted.
  const hasLocalDisks = Object.keys(intent.applied).some(
    (field) =>
      field.endsWith('.openstack.local') &&
      intent.applied[field] === 'true' &&
      intent.applied[field.replace(/local$/, 'guestFormat')] !== 'swap',
  );
  return [
    ...(server.imageId === undefined ? [] : [bootDisk]),
    ...(flavor['OS-FLV-EXT-DATA:ephemeral'] || hasLocalDisks ? [ephemeral] : []),
  ];
}
