import type { Ids } from '../../simulator/ids.ts';
import { Table } from '../../simulator/table.ts';
import { refuse } from '../errors.ts';
import { sameText } from '../formats.ts';
import type { Image } from '../glance/images.ts';

export const VOLUME_ZONE = 'nova';

export interface VolumeType {
  id: string;
  name: string;
  multiattach: boolean;
}

export interface Attachment {
  id: string;
  device: string | null;
  state: 'reserved' | 'attaching' | 'attached' | 'detaching';
  attachedAtMs?: number;
}

interface Stored {
  id: string;
  projectId: string;
  name: string | null;
  description: string | null;
  sizeGiB: number;
  metadata: Map<string, string>;
  createdAtMs: number;
  updatedAtMs?: number;
}

export interface Volume extends Stored {
  userId: string;
  /** Overrides the status that the attachments would give. */
  condition?:
    'creating' | 'downloading' | 'extending' | 'retyping' | 'deleting' | 'error' | 'error_extending';
  type: VolumeType;
  bootable: boolean;
  /** A copy of the image that was written to it. */
  image?: Image;
  snapshotId?: string;
  sourceVolumeId?: string;
  readOnly?: boolean;
  /** By server id. */
  attachments: Map<string, Attachment>;
}

export interface Snapshot extends Stored {
  volume: Volume;
  status: 'creating' | 'available' | 'deleting';
}

/** Cinder's records. */
export class Storage {
  readonly volumes = new Table<Volume>((volume) => volume.projectId);
  readonly snapshots = new Table<Snapshot>((snapshot) => snapshot.projectId);
  readonly snapshotsByVolume = new Table<Snapshot>((snapshot) => snapshot.volume.id);
  readonly defaultType: VolumeType;
  readonly types: VolumeType[];

  constructor(ids: Ids) {
    const type = (name: string, multiattach = false) => ({ id: ids.uuid('volume type'), name, multiattach });
    this.defaultType = type('__DEFAULT__');
    this.types = [this.defaultType, type('fast'), type('multiattach', true)];
  }

  findType(nameOrId: string): VolumeType | undefined {
    return this.types.find(({ id, name }) => id === nameOrId || sameText(name, nameOrId));
  }

  type(nameOrId: string): VolumeType {
    return this.findType(nameOrId) ?? refuse(404, `Volume type with name ${nameOrId} could not be found.`);
  }

  volume(projectId: string, id: string): Volume {
    return this.volumes.getOwned(projectId, id) ?? refuse(404, `Volume ${id} could not be found.`);
  }

  snapshot(projectId: string, id: string): Snapshot {
    return this.snapshots.getOwned(projectId, id) ?? refuse(404, `Snapshot ${id} could not be found.`);
  }

  gigabytesUsed(projectId: string): number {
    const stored = [...this.volumes.ownedBy(projectId), ...this.snapshots.ownedBy(projectId)];
    return stored.reduce((sum, { sizeGiB }) => sum + sizeGiB, 0);
  }
}

export function volumeStatus({ condition, attachments }: Volume): string {
  if (condition) return condition;
  const states = new Set([...attachments.values()].map(({ state }) => state));
  const state = (['detaching', 'attaching', 'attached', 'reserved'] as const).find((each) =>
    states.has(each),
  );
  return state === 'attached' ? 'in-use' : (state ?? 'available');
}
