/** The account's own images, each of which is made of a server's system disk. */
import { randomUUID } from 'node:crypto';
import type { Routes } from '../simulator/router.ts';
import type { Process } from '../simulator/timers.ts';
import { type Call, Fields, ok } from './call.ts';
import { Cloud, type Server } from './cloud.ts';
import { existing } from './errors.ts';
import type { Image } from './seed.ts';

function* saving(cloud: Cloud, image: Image, server: Server): Process {
  server.task = 'image_uploading';
  image.status = 'saving';
  const isMade = yield* cloud.contents.copy(image.id, server.volumes[0]?.id ?? '', cloud.settings.stepMs);
  image.status = isMade ? 'active' : 'killed';
  if (server.task === 'image_uploading') server.task = undefined;
}

export const imageRoutes: Routes<Call> = {
  'POST /images/create'({ cloud, body }) {
    const request = new Fields(body);
    const server = cloud.server(request.text('instance_id'));
    cloud.demandState(server, 'ACTIVE', 'SHUTOFF');
    cloud.demandQuota({ image: 1 });
    const image: Image = {
      id: cloud.ids.uuid('image').replace(/-.{4}-/, '-0000-'),
      name: request.text('name'),
      status: 'queued',
      min_disk: server.volumes[0]?.size ?? 0,
      __imagetype: 'private',
      created_at: new Date(cloud.clock.now()).toISOString(),
    };
    cloud.images.set(image.id, image);
    cloud.timers.run(saving(cloud, image, server));
    return ok({ job_id: randomUUID(), image_id: image.id });
  },
  'DELETE /images/:id'({ cloud }, id) {
    const image = cloud.privateImages.find((each) => each.id === id);
    cloud.images.delete(existing(image, `image ${id}`, 404).id);
    return { status: 204 };
  },
};
