import type { Reply } from '../../simulator/service.ts';
import type { Process } from '../../simulator/timers.ts';
import { ACCEPTED, readBody, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { UPLOADED, type Image } from '../glance/images.ts';
import { dictionary, object, text, wrapped } from '../schema.ts';
import { requireState } from './guards.ts';
import { rootVolume, type Server } from './model.ts';
import { name } from './schemas.ts';
import { Task } from './task.ts';

const body = wrapped(
  'createImage',
  object({ name }, { metadata: dictionary('^[a-zA-Z0-9-_:. ]{1,255}$', text({ max: 255 })) }),
);

/** Only for a server that boots from its host. */
export function createImage(call: Call, server: Server): Reply {
  const { cloud, version } = call;
  const wanted = readBody(call, body);
  if (rootVolume(server)) refuse(501, 'The simulator makes no image of a volume-backed server.');
  // A lock does not stand in its way.
  requireState({ ...server, lock: undefined }, 'createImage', ['active', 'stopped', 'paused', 'suspended']);
  const image = cloud.images.add({
    name: wanted.name,
    owner: server.projectId,
    visibility: 'private',
    min_disk: server.minimum.diskGiB,
    properties: {
      ...server.imageProperties,
      base_image_ref: server.imageId,
      image_type: 'snapshot',
      instance_uuid: server.id,
      ...Object.fromEntries(wanted.metadata ?? []),
    },
  });
  new Task(call, server, 'createImage').start((task) => upload(task, image));
  return version >= 45 ? { status: 202, body: { image_id: image.id } } : ACCEPTED;
}

function* upload(task: Task, image: Image): Process {
  const { cloud, server } = task;
  task.event('compute_snapshot_instance');
  yield* task.pass('image_snapshot_pending', 'image_pending_upload');
  const error = yield* task.hypervisor('snapshot');
  task.set({ taskState: 'image_uploading' });
  if (error || !(yield* cloud.contents.copy(image.id, server.id, cloud.settings.stepMs))) {
    cloud.images.remove(image.id);
    task.giveUp();
    return;
  }
  Object.assign(image, UPLOADED);
  yield cloud.settings.stepMs;
  task.set({ taskState: null });
}
