import { names } from '../../support/cloud-names.ts';
import type { TestDisks } from '../../support/disks.ts';
import { GIB } from './simulator/client.ts';
import type { YandexTestCloud } from './test-cloud.ts';

export function disksIn(cloud: YandexTestCloud): TestDisks {
  return {
    bootDisk: {},
    replacing: { hostname: 'successor' },
    exists: async (id) => cloud.simulator.disks().some((disk) => disk.id === id),
    async on(vmId) {
      const { bootDisk, secondaryDisks = [] } = await cloud.get(`/instances/${vmId}`);
      return [bootDisk, ...secondaryDisks].map(({ diskId }) => diskId);
    },
    overwriteMarker: (id) =>
      cloud.change('PATCH', `/disks/${id}`, { updateMask: 'labels', labels: { backup: 'nightly' } }),
    markerOf: async (id) => (await cloud.get(`/disks/${id}`)).labels,
    async attachNew(vmId) {
      const { folderId } = await cloud.get(`/instances/${vmId}`);
      const { diskId } = await cloud.change('POST', '/disks', { folderId, zoneId: names.zoneA, size: GIB });
      await cloud.change('POST', `/instances/${vmId}:attachDisk`, { attachedDiskSpec: { diskId } });
      return cloud.keep(diskId);
    },
    keep: cloud.keep,
  };
}
