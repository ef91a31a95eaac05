import { expect } from 'chai';
import type { TestDisks } from '../../support/disks.ts';
import { eventually } from '../../support/eventually.ts';
import type { World } from '../../support/world.ts';

export function disksIn(cloud: World['cloud']): TestDisks {
  const read = async (id: string) => (await cloud.cinder.read(`/volumes/${id}`)).volume;
  const until = (id: string, status: string) =>
    eventually(async () => expect((await read(id)).status).to.equal(status));
  return {
    bootDisk: { bootDisk: { sizeGiB: 1 } },
    replacing: { openstack: { configDrive: true } },
    exists: async (id) => (await cloud.cinder.get(`/volumes/${id}`)).status !== 404,
    on: async (vmId) =>
      (await cloud.server(vmId))['os-extended-volumes:volumes_attached'].map(({ id }) => id),
    overwriteMarker: (id) => cloud.cinder.put(`/volumes/${id}/metadata`, { metadata: { backup: 'nightly' } }),
    markerOf: async (id) => (await read(id)).metadata,
    async attachNew(vmId) {
      const volumeId = cloud.keep(
        'volumes',
        (await cloud.cinder.post('/volumes', { volume: { size: 1 } })).body.volume.id,
      );
      await until(volumeId, 'available');
      await cloud.nova.post(`/servers/${vmId}/os-volume_attachments`, { volumeAttachment: { volumeId } });
      await until(volumeId, 'in-use');
      return volumeId;
    },
    keep: (id) => cloud.keep('volumes', id),
  };
}
