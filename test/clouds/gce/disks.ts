import { nameOf } from '../../../src/clouds/gce/paths.ts';
import { names } from '../../support/cloud-names.ts';
import type { TestDisks } from '../../support/disks.ts';
import type { GceTestCloud } from './test-cloud.ts';

export function disksIn(cloud: GceTestCloud): TestDisks {
  const { api } = cloud;
  const pathOf = (name: string) => `zones/${names.zoneA}/disks/${name}`;
  return {
    bootDisk: {},
    replacing: { name: 'successor' },
    exists: async (id) => (await api.request('GET', pathOf(id))).status !== 404,
    on: async (vmId) => (await cloud.instance(vmId)).disks.map(({ source }) => nameOf(source)),
    async overwriteMarker(id) {
      const { labelFingerprint } = await api.get(pathOf(id));
      await api.change('POST', `${pathOf(id)}/setLabels`, {
        labels: { backup: 'nightly' },
        labelFingerprint,
      });
    },
    markerOf: async (id) => (await api.get(pathOf(id))).labels,
    async attachNew(vmId) {
      await cloud.act(vmId, 'attachDisk', { source: await cloud.makeDisk('theirs') });
      return 'theirs';
    },
    keep: cloud.keepDisk,
  };
}
