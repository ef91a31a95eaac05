import { expect } from 'chai';
import { GIB } from './client.ts';
import { simulated } from './harness.ts';

describe('Yandex simulator: disks and snapshots', () => {
  simulated('creates, grows and deletes a disk', async ({ cloud, api, refused }) => {
    const creation = await api.call('POST', '/disks', api.diskRequest({ name: 'data', labels: { a: 'b' } }));
    const path = `/disks/${creation.metadata.diskId}`;
    expect(await api.get(path)).to.include({ status: 'CREATING', typeId: 'network-hdd', blockSize: '4096' });
    await refused(9, /in progress/, 'DELETE', path);
    await api.wait(creation);
    const { response } = await api.change('PATCH', path, { updateMask: 'size', size: 20 * GIB });
    expect(response).to.deep.include({
      status: 'READY',
      size: '21474836480',
      name: 'data',
      labels: { a: 'b' },
    });
    expect((await api.list('disks', { filter: 'name="data"' })).disks).to.have.length(1);
    await refused(3, /only be increased/, 'PATCH', path, { updateMask: 'size', size: 19 * GIB });
    await refused(6, /"data"/, 'POST', '/disks', api.diskRequest({ name: 'data' }));
    await api.change('PATCH', path, { description: 'no mask' });
    expect(cloud.disks()[0]).to.deep.include({
      name: '',
      labels: {},
      description: 'no mask',
      size: 20 * GIB,
    });
    await api.change('DELETE', path);
    expect(await api.list('disks')).to.deep.equal({});
  });

  simulated('checks the type and size of a disk', async ({ cloud, api, refused }) => {
    const create = (fields: object) => ['POST', '/disks', api.diskRequest(fields)] as const;
    await refused(3, /Disk type/, ...create({ typeId: 'ssd' }));
    await refused(3, /at least/, ...create({ size: 10 }));
    await refused(3, /multiple/, ...create({ typeId: 'network-ssd-io-m3' }));
    await refused(3, /source/, ...create({ size: 4 * GIB, imageId: cloud.imageId('debian-13') }));
    expect(await api.createDisk({ typeId: 'network-ssd-nonreplicated', size: 93 * GIB })).to.include({
      status: 'READY',
    });
  });

  simulated('deletes with a VM only the disks that ask for it', async ({ cloud, api, refused }) => {
    const [kept, doomed] = [cloud.addDisk(), cloud.addDisk()];
    const secondaryDiskSpecs = [
      { diskId: kept },
      { diskId: doomed, autoDelete: true },
      { diskSpec: { size: GIB }, autoDelete: true },
    ];
    const { id, bootDisk } = await api.createInstance({ secondaryDiskSpecs });
    expect((await api.get(`/disks/${kept}`)).instanceIds).to.deep.equal([id]);
    await refused(9, /attached/, 'DELETE', `/disks/${kept}`);
    await api.change('PATCH', `/disks/${bootDisk.diskId}`, {
      updateMask: 'size,labels',
      size: 11 * GIB,
      labels: { a: 'b' },
    });
    await api.change('DELETE', `/instances/${id}`);
    expect(cloud.disks().map((disk) => disk.id)).to.have.members([kept, bootDisk.diskId]);
    const again = await api.createInstance({ bootDiskSpec: { diskId: bootDisk.diskId } });
    expect(cloud.disk(bootDisk.diskId)).to.deep.include({ instanceIds: [again.id], size: 11 * GIB });
  });

  simulated('attaches and detaches disks, but not the boot disk', async ({ cloud, api, refused }) => {
    const [id, diskId] = [cloud.addInstance(), cloud.addDisk()];
    const attach = (attachedDiskSpec: object, to = id) =>
      ['POST', `/instances/${to}:attachDisk`, { attachedDiskSpec }] as const;
    const detach = (body: object) => ['POST', `/instances/${id}:detachDisk`, body] as const;
    const entry = { diskId, deviceName: 'data', mode: 'READ_ONLY', autoDelete: true };
    const attaching = await api.call(...attach(entry));
    await refused(9, /in progress/, 'DELETE', `/disks/${diskId}`);
    expect((await api.wait(attaching)).response.secondaryDisks).to.deep.equal([entry]);
    await refused(9, /already attached/, ...attach({ diskId }, cloud.addInstance()));
    await refused(3, /zone/, ...attach({ diskId: cloud.addDisk({ zoneId: 'ru-central1-b' }) }));
    await refused(3, /Duplicate deviceName/, ...attach({ diskId: cloud.addDisk(), deviceName: 'data' }));
    await refused(9, /boot disk/, ...detach({ diskId: cloud.instance(id).bootDisk.diskId }));
    await refused(3, /exactly one/, ...detach({}));
    expect((await api.change(...detach({ deviceName: 'data' }))).metadata).to.include({ diskId });
    expect([cloud.disk(diskId).instanceIds, cloud.instance(id).secondaryDisks]).to.deep.equal([[], []]);
    await refused(5, /not attached/, ...detach({ diskId }));
    for (let count = 1; count < 8; count++) {
      const { metadata } = await api.change(...attach({ diskSpec: { size: GIB } }));
      expect(cloud.disk(metadata.diskId)).to.deep.include({ status: 'READY', instanceIds: [id] });
    }
    await refused(9, /at most 8/, ...attach({ diskId }));
  });

  simulated('can want a stop for a change of disks', async ({ cloud, api, refused, fails }) => {
    const [attached, loose] = [cloud.addDisk(), cloud.addDisk()];
    const id = cloud.addInstance({ secondaryDiskSpecs: [{ diskId: attached }] });
    const attach = ['POST', `/instances/${id}:attachDisk`, { attachedDiskSpec: { diskId: loose } }] as const;
    const detach = ['POST', `/instances/${id}:detachDisk`, { diskId: attached }] as const;
    cloud.configure({ hotDiskAttach: 'refuse', hotDiskDetach: 'fail' });
    await refused(9, /running/, ...attach);
    await fails(9, /running/, ...detach);
    cloud.setStatus(id, 'STOPPED');
    await api.change(...attach);
    await api.change(...detach);
    expect(cloud.instance(id).secondaryDisks.map(({ diskId }) => diskId)).to.deep.equal([loose]);
  });

  simulated('takes a snapshot, makes a disk from it, and deletes it', async ({ cloud, api, refused }) => {
    const diskId = cloud.addDisk();
    const creation = await api.call('POST', '/snapshots', {
      folderId: api.folder.id,
      diskId,
      name: 'before',
    });
    const { snapshotId } = creation.metadata;
    await refused(9, /not ready/, 'POST', '/disks', api.diskRequest({ snapshotId }));
    await api.wait(creation);
    const snapshot = await api.get(`/snapshots/${snapshotId}`);
    expect(snapshot).to.include({ status: 'READY', sourceDiskId: diskId, diskSize: '10737418240' });
    expect(await api.list('snapshots')).to.deep.equal({ snapshots: [snapshot] });
    await refused(3, /source/, 'POST', '/disks', api.diskRequest({ snapshotId, size: GIB }));
    expect(await api.createDisk({ snapshotId })).to.include({ sourceSnapshotId: snapshotId });
    await api.change('DELETE', `/snapshots/${snapshotId}`);
    expect(cloud.snapshots()).to.deep.equal([]);
  });
});
