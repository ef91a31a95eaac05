import type { TestDisks } from '../../support/disks.ts';
import { memberOf } from './member.ts';
import type { StackitTestCloud } from './test-cloud.ts';

export function disksIn(cloud: StackitTestCloud): TestDisks {
  const markerOf = async (id: string) => (await memberOf(cloud.simulator).get(`/volumes/${id}`)).labels;
  return {
    bootDisk: { bootDisk: { sizeGiB: 10 } },
    replacing: { stackit: { configDrive: true } },
    exists: async (id) => cloud.simulator.volumes().some((volume) => volume.id === id),
    async on(vmId) {
      const { bootVolume, volumes = [] } = await memberOf(cloud.simulator).get(
        `/servers/${vmId}?details=true`,
      );
      return [...new Set([...(bootVolume ? [bootVolume.id] : []), ...volumes])];
    },
    async overwriteMarker(id) {
      const removals = Object.keys(await markerOf(id)).map((key) => [key, null]);
      await cloud.change('PATCH', `/volumes/${id}`, {
        labels: { ...Object.fromEntries(removals), backup: 'nightly' },
      });
    },
    markerOf,
    async attachNew(vmId) {
      const { availabilityZone } = cloud.server(vmId);
      const { id } = await cloud.change('POST', '/volumes', { availabilityZone, size: 1 });
      await cloud.change('PUT', `/servers/${vmId}/volume-attachments/${id}`, {});
      return cloud.keep(id);
    },
    keep: cloud.keep,
  };
}
