import { expect } from 'chai';
import { useGce, vmBody, ZONE } from './client.ts';

const source = (name: string) => `zones/${ZONE}/disks/${name}`;
const IN_USE = /^400 resourceInUseByAnotherResource/;

describe('GCE simulator: disks and snapshots', () => {
  const t = useGce();
  const makeDisk = (name: string, fields: object = {}) =>
    t.api.change('POST', 'disks', { name, sizeGb: '20', ...fields });

  it('makes, labels, grows and deletes a disk', async () => {
    const finish = t.gce.stallNext('insert');
    await t.api.ok('POST', 'disks', { name: 'data', sizeGb: '20', type: `zones/${ZONE}/diskTypes/pd-ssd` });
    const disk = await t.api.get('disks/data');
    expect(disk).to.include({ status: 'CREATING', sizeGb: '20' });
    expect(
      await t.api.refusal(
        'POST',
        'instances',
        vmBody('web', { disks: [{ boot: true, source: source('data') }] }),
      ),
    ).to.match(/^400 resourceNotReady/);
    finish();
    expect(await t.api.refusal('POST', 'disks', { name: 'data' })).to.match(/^409/);
    const labelling = { labels: { a: 'b' }, labelFingerprint: disk.labelFingerprint };
    await t.api.change('POST', 'disks/data/setLabels', labelling);
    expect(await t.api.refusal('POST', 'disks/data/setLabels', labelling)).to.match(/^412/);
    await t.api.change('POST', 'disks/data/resize', { sizeGb: '30' });
    expect(await t.api.refusal('POST', 'disks/data/resize', { sizeGb: '30' })).to.include('must be larger');
    expect((await t.api.get('disks?filter=labels.a=b')).items[0]).to.include({
      sizeGb: '30',
      status: 'READY',
    });
    expect(t.gce.disks()[0]).to.include({ type: 'pd-ssd', sizeGb: 30 });
    await t.api.change('DELETE', 'disks/data');
    expect(await t.api.get('disks')).to.not.have.property('items');
  });

  it('shares a disk only among readers, and never deletes on detaching', async () => {
    await Promise.all([t.api.create('web'), t.api.create('db'), makeDisk('data')]);
    const vm = await t.api.act('web', 'attachDisk', { source: source('data'), autoDelete: true });
    expect(vm.disks[1]).to.include({ deviceName: 'persistent-disk-1', mode: 'READ_WRITE', index: 1 });
    expect((await t.api.get('disks/data')).users).to.deep.equal([vm.selfLink]);
    const reading = { source: source('data'), mode: 'READ_ONLY', deviceName: 'data' };
    expect(await t.api.refusalOf('db', 'attachDisk', reading)).to.match(IN_USE);
    expect(await t.api.refusal('DELETE', 'disks/data')).to.match(IN_USE);
    await t.api.act('web', 'detachDisk?deviceName=persistent-disk-1');
    expect(await t.api.refusalOf('web', 'detachDisk?deviceName=persistent-disk-1')).to.include(
      'No attached disk',
    );
    expect(
      await t.api.refusalOf('web', 'attachDisk', { ...reading, deviceName: 'persistent-disk-0' }),
    ).to.include('already in use');
    expect(await t.api.refusalOf('web', 'attachDisk', { initializeParams: {} })).to.match(/^400 required/);
    for (const name of ['web', 'db']) await t.api.act(name, 'attachDisk', reading);
    expect(t.gce.disks().find(({ name }) => name === 'data').users).to.deep.equal(['web', 'db']);
  });

  it('fails an attachment whose disk was taken meanwhile, and keeps a given disk through a failed create', async () => {
    await Promise.all([t.api.create('web'), makeDisk('data')]);
    const disks = [...vmBody('db').disks, { source: source('data'), autoDelete: true }];
    t.gce.failNext('insert', 'INTERNAL_ERROR');
    await t.api.failure('POST', 'instances', vmBody('db', { disks }));
    expect(t.gce.disks().map(({ name }) => name)).to.have.members(['web', 'data']);
    const finish = t.gce.stallNext('attachDisk');
    const attaching = await t.api.ok('POST', 'instances/web/attachDisk', { source: source('data') });
    await t.api.create('db', { disks });
    finish();
    expect((await t.api.wait(attaching)).error.errors[0].code).to.equal(
      'RESOURCE_IN_USE_BY_ANOTHER_RESOURCE',
    );
  });

  it('swaps the boot disk of a stopped instance', async () => {
    const { id } = await t.api.create('web');
    await makeDisk('fresh', { sourceImage: 'projects/debian-cloud/global/images/family/debian-13' });
    const fresh = { source: source('fresh'), boot: true };
    expect(await t.api.refusalOf('web', 'detachDisk?deviceName=persistent-disk-0')).to.include('TERMINATED');
    expect(await t.api.refusalOf('web', 'attachDisk', fresh)).to.include('TERMINATED');
    await t.api.act('web', 'stop');
    expect(await t.api.refusalOf('web', 'attachDisk', fresh)).to.include('only one boot disk');
    expect(await t.api.act('web', 'detachDisk?deviceName=persistent-disk-0')).to.not.have.property('disks');
    expect(await t.api.refusalOf('web', 'start')).to.include('no boot disk');
    await t.api.act('web', 'attachDisk', fresh);
    await t.api.act('web', 'start');
    await t.api.change('DELETE', 'disks/web');
    expect(t.gce.instance('web')).to.include({ id, image: 'debian-13-trixie-v20260901', status: 'RUNNING' });
  });

  it('takes snapshots both ways, and boots from one', async () => {
    await t.api.create('web');
    await t.api.change('POST', 'disks/web/createSnapshot', { name: 'one' });
    const operation = await t.api.change('POST', 'global/snapshots', {
      name: 'two',
      sourceDisk: source('web'),
    });
    expect(await t.api.get(`global/operations/${operation.name}`)).to.not.have.property('zone');
    expect((await t.api.get('aggregated/operations')).items.global.operations).to.have.length(1);
    expect(await t.api.get('global/snapshots/one')).to.include({ status: 'READY', diskSizeGb: '10' });
    expect(await t.api.refusal('POST', 'disks/web/createSnapshot', { name: 'one' })).to.match(/^409/);
    t.gce.setQuotas({ snapshots: 2 });
    expect(await t.api.failure('POST', 'disks/web/createSnapshot', { name: 'three' })).to.equal(
      'QUOTA_EXCEEDED',
    );
    await t.api.create('copy', {
      disks: [{ boot: true, initializeParams: { sourceSnapshot: 'global/snapshots/two' } }],
    });
    expect(await t.api.get('disks/copy'))
      .to.have.property('sourceSnapshot')
      .that.matches(/snapshots\/two$/);
    await t.api.change('DELETE', 'global/snapshots/two');
    expect((await t.api.get('global/snapshots')).items.map(({ name }) => name)).to.deep.equal(['one']);
  });
});
