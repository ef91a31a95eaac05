import type { Reply } from '../../simulator/service.ts';
import type { Process } from '../../simulator/timers.ts';
import { readBody, type Call } from '../call.ts';
import { reimageVolume } from '../cinder/lifecycle.ts';
import { volumeStatus } from '../cinder/storage.ts';
import { refuse } from '../errors.ts';
import type { Image } from '../glance/images.ts';
import { checkKeyName, randomPassword } from './create.ts';
import { requireState } from './guards.ts';
import { checkImage } from './image-fit.ts';
import { checkMetadataQuota, checkPersonalityQuota } from './limits.ts';
import { rootVolume, type Server } from './model.ts';
import { powerOff } from './power.ts';
import * as schemas from './schemas.ts';
import { applyEdits } from './servers.ts';
import { Task } from './task.ts';
import { changedView } from './views.ts';
import { setAttachments, volumeOf } from './volumes.ts';

export function rebuild(call: Call, server: Server): Reply {
  const { cloud, version } = call;
  const wanted = readBody(call, schemas.rebuild);
  requireState(server, 'rebuild', ['active', 'stopped', 'error']);
  const keyName = wanted.key_name === undefined ? server.keyName : checkKeyName(call, wanted.key_name);
  const image =
    cloud.images.find(call.projectId, wanted.imageRef) ?? refuse(400, 'Cannot find image for rebuild');
  const root = rootVolume(server);
  const erases = !root || version >= 93;
  if (!erases && volumeOf(cloud, root)?.image?.id !== image.id) {
    const reason = 'Unable to rebuild with a different image for a volume-backed server.';
    refuse(400, `Image ${image.id} is unacceptable: ${reason}`);
  }
  checkMetadataQuota(wanted.metadata);
  checkPersonalityQuota(wanted.personality);
  const minimum = checkImage(image, server.flavor, root);
  requireVolumesInUse(call, server);

  // All of this shows at once, whether or not the rebuild then works.
  applyEdits(server, wanted);
  server.keyName = keyName;
  server.minimum = minimum;
  server.metadata = wanted.metadata ?? server.metadata;
  if (!root) server.imageId = image.id;
  if (wanted.trusted_image_certificates !== undefined)
    server.trustedCertificates = wanted.trusted_image_certificates;
  if (wanted.user_data !== undefined) server.guest.userData = wanted.user_data;
  server.guest.adminPassword = wanted.adminPass ?? randomPassword();
  server.guest.personality = wanted.personality ?? [];
  new Task(call, server, 'rebuild').start((task) => reinstall(task, erases ? image : undefined));

  const view = {
    ...changedView(call, server),
    adminPass: server.guest.adminPassword,
    ...(version >= 54 && { key_name: keyName }),
    ...(version >= 57 && { user_data: server.guest.userData }),
  };
  return { status: 202, body: { server: view } };
}

function requireVolumesInUse({ cloud }: Call, server: Server): void {
  for (const volume of server.blockDevices.flatMap((device) => volumeOf(cloud, device) ?? [])) {
    const status = volumeStatus(volume);
    if (status === 'in-use') continue;
    refuse(
      400,
      `Invalid volume: volume '${volume.id}' status must be 'in-use'. Currently in '${status}' status`,
    );
  }
}

/** With no image, the boot volume is left as it is. */
function* reinstall(task: Task, image: Image | undefined): Process {
  const { cloud, server } = task;
  const wasStopped = server.vmState === 'stopped';
  task.event('rebuild_server');
  task.event('compute_rebuild_instance');
  yield* task.pass('rebuilding');
  const teardownError = (yield* task.hypervisor('power_off')) ?? (yield* task.hypervisor('destroy'));
  if (teardownError) {
    task.breakServer(teardownError);
    return;
  }

  // The power state is not read again, so a failure leaves it saying that the guest runs.
  server.guestMissing = true;
  if (image) server.guest.diskErasures += 1;
  const bootVolume = volumeOf(cloud, rootVolume(server));
  if (image) cloud.contents.fill(bootVolume?.id ?? server.id, image.id);
  server.imageProperties = image?.properties;
  setAttachments(cloud, server, 'reserved');
  if (image && bootVolume) {
    const { reimageTimeoutMs } = cloud.settings;
    const durationMs = reimageVolume(cloud, bootVolume, image);
    yield Math.min(durationMs, reimageTimeoutMs);
    if (durationMs > reimageTimeoutMs) {
      task.vanish();
      return;
    }
  }
  yield* task.pass('rebuild_block_device_mapping');
  setAttachments(cloud, server, 'attached');
  yield* task.pass('rebuild_spawning');
  const spawnError = yield* task.hypervisor('spawn');
  if (spawnError) {
    task.breakServer(spawnError);
    return;
  }

  server.launchedAtMs = cloud.clock.now();
  task.boot();
  if (wasStopped) yield* powerOff(task);
}
