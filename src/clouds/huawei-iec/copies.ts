/** The calls on the images that are copies of system disks. */
import type { CopyCalls } from '../../plan/cloud.ts';
import { BOOT_DISK } from '../../plan/disks/roles.ts';
import { snapshotsAmong, type Copy, type CopySource, type Saving } from '../../plan/snapshots/model.ts';
import { unlessGone } from '../shared/actions.ts';
import { copyProgress } from '../shared/copies.ts';
import { timeOf } from '../shared/facts.ts';
import * as is from '../shared/schema.ts';
import { QUEUED_MS, vmAction } from './actions/action.ts';
import { Iec } from './client.ts';
import { imageNameOf, markerInImageName } from './copy-name.ts';
import type { IecVm } from './server.ts';

const STATES: Record<string, Copy['state'] | undefined> = { active: 'ready', killed: 'failed' };

async function copyImages(api: Iec, name?: string): Promise<Copy[]> {
  return (await api.list('images', { __imagetype: 'private', name })).flatMap((image) => {
    const { id, status = '', min_disk: sizeGiB = 0 } = image;
    const createdAt = timeOf(image.created_at);
    const marker = status === 'deleted' ? undefined : markerInImageName(image.name, createdAt);
    return marker
      ? [{ id, kind: 'image' as const, state: STATES[status] ?? 'creating', sizeGiB, createdAt, marker }]
      : [];
  });
}

const createImage = vmAction('createImage', is.shape({ name: is.text }), {
  async progress({ name }, context, api) {
    const [snapshot] = snapshotsAmong(await copyImages(api, name));
    return copyProgress(snapshot?.copies[0], context, QUEUED_MS);
  },
  request: ({ name }, { vm }) => ({
    method: 'POST',
    path: 'images/create',
    body: { name, instance_id: vm.id },
  }),
});

export function savingOfSystemDisk({ power }: IecVm): Saving {
  if (power !== 'Running' && power !== 'Stopped')
    return { whyUnsaved: 'IEC makes an image only of a VM that runs or is stopped' };
  const steps: CopySource['steps'] = (marker, summary) => [
    createImage.step({ name: imageNameOf(marker) }, { summary, once: true, showsWithinMs: QUEUED_MS }),
  ];
  return { source: { disk: { role: BOOT_DISK }, steps } };
}

export function copyCalls(api: Iec): CopyCalls {
  return {
    listCopies: () => copyImages(api),
    deleteCopy: ({ id }, attempt) =>
      unlessGone(api.submit({ method: 'DELETE', path: `images/${id}` }, attempt)),
  };
}
