/** Reading Cinder's volumes. */
import { isSameOwner, MARKER_KEYS, ownerIn, type Owner } from '../../plan/owner.ts';
import { path, type OpenStackClient } from './session/client.ts';

export interface Volume {
  id: string;
  name: string | null;
  status: string;
  size: number;
  /** Its name; for an admin, its id. */
  volume_type: string | null;
  snapshot_id: string | null;
  multiattach?: boolean;
  bootable?: string;
  created_at: string;
  metadata?: Record<string, string>;
  volume_image_metadata?: { image_id?: string; image_name?: string };
  attachments?: { server_id: string; device: string | null }[];
}

export async function readVolume(api: OpenStackClient, id: string): Promise<Volume | undefined> {
  return (await api.find<{ volume: Volume }>('volume', path`/volumes/${id}`))?.volume;
}

export function isMarkedBy(volume: Volume, owner: Owner): boolean {
  return isSameOwner(ownerIn(volume.metadata ?? {}), owner);
}

/** Restoring a backup into a new volume copies our marker too. */
export const isRestoredCopy = ({ metadata = {} }: Volume) => 'src_backup_id' in metadata;

/** Oldest first. Cinder drops a filter that its policy does not allow, so the result is checked. */
export async function listMarkedVolumes(api: OpenStackClient, owner: Owner): Promise<Volume[]> {
  const query = { metadata: JSON.stringify({ [MARKER_KEYS.instance]: owner.instance }) };
  const volumes = await api.list<Volume>('volume', '/volumes/detail', 'volumes', { query });
  return volumes
    .filter((volume) => isMarkedBy(volume, owner))
    .sort((a, b) => a.created_at.localeCompare(b.created_at));
}

/** The servers that it is attached to, but for the given one. */
export function otherUsersOf({ attachments = [] }: Volume, serverId: string | undefined): string[] {
  return attachments.map((attachment) => attachment.server_id).filter((id) => id !== serverId);
}
