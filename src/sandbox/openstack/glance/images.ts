import type { Clock } from '../../../runtime/clock.ts';
import type { Ids } from '../../simulator/ids.ts';
import { Table } from '../../simulator/table.ts';
import { zuluTime } from '../formats.ts';

/** The project of the cloud's administrators, which owns what is public. */
export const ADMIN_PROJECT_ID = 'ad000000000000000000000000000000';

export const VISIBILITIES = ['public', 'private', 'shared', 'community'] as const;

/** An image in Glance's own field names. */
export interface Image {
  id: string;
  name: string | null;
  owner: string;
  status: 'queued' | 'saving' | 'active' | 'deactivated';
  visibility: (typeof VISIBILITIES)[number];
  disk_format: string | null;
  container_format: string | null;
  size: number | null;
  checksum: string | null;
  protected: boolean;
  os_hidden: boolean;
  min_ram: number;
  min_disk: number;
  tags: string[];
  created_at: string;
  updated_at: string;
  properties: Record<string, unknown>;
}

export const UPLOADED = {
  status: 'active',
  disk_format: 'raw',
  container_format: 'bare',
  size: 1024,
  checksum: '0f343b0931126a20f133d67c2b018a3b',
} as const;

export class Images {
  readonly table = new Table<Image>((image) => image.owner);
  readonly #clock: Clock;
  readonly #ids: Ids;

  constructor(clock: Clock, ids: Ids) {
    this.#ids = ids;
    this.#clock = clock;
  }

  add(fields: Partial<Image> & { owner: string }): Image {
    const now = zuluTime(this.#clock.now());
    return this.table.add({
      id: this.#ids.uuid('image'),
      name: null,
      status: 'queued',
      visibility: 'shared',
      disk_format: null,
      container_format: null,
      size: null,
      checksum: null,
      protected: false,
      os_hidden: false,
      min_ram: 0,
      min_disk: 0,
      tags: [],
      created_at: now,
      updated_at: now,
      properties: {},
      ...fields,
    });
  }

  find(projectId: string, id: string): Image | undefined {
    const image = this.table.get(id);
    return image && isVisible(image, projectId) ? image : undefined;
  }

  remove(id: string | undefined): void {
    const image = this.table.get(id ?? '');
    if (image) this.table.delete(image);
  }
}

export interface ListedSnapshot {
  snapshot_id: string;
  boot_index?: number | null;
  volume_size?: number;
  delete_on_termination?: boolean;
}

/** The image of a server on volumes holds no data, and only lists these. */
export function listedSnapshots(image: Image | undefined): ListedSnapshot[] {
  const mapping = image?.properties['block_device_mapping'];
  const devices = typeof mapping === 'string' ? (JSON.parse(mapping) as Partial<ListedSnapshot>[]) : [];
  return devices.filter((device): device is ListedSnapshot => Boolean(device.snapshot_id));
}

export function isVisible(image: Image, projectId: string): boolean {
  return image.owner === projectId || image.visibility === 'public' || image.visibility === 'community';
}
