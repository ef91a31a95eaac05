import { expect } from 'chai';
import { machineType, useGce, vmBody, ZONE } from './client.ts';

const NOT_READY = /^400 resourceNotReady/;
const boot = vmBody('web').disks[0];

describe('GCE simulator: power', () => {
  const t = useGce();
  const traces = async (type: string) =>
    (await t.api.get(`operations?filter=operationType="compute.instances.${type}"`)).items ?? [];

  it('refuses what each status does not allow', async () => {
    await t.api.create('web');
    const refused = {
      RUNNING: ['resume', 'setMachineType'],
      TERMINATED: ['resume', 'suspend', 'reset'],
      SUSPENDED: ['start', 'suspend', 'reset', 'setMachineType', 'setScheduling', 'attachDisk'],
      REPAIRING: ['start', 'suspend', 'setLabels'],
      STOPPING: ['start', 'stop', 'setLabels'],
    };
    for (const status of Object.keys(refused) as (keyof typeof refused)[]) {
      t.gce.setStatus('web', status);
      expect((await t.api.get('instances/web')).status).to.equal(status);
      for (const verb of refused[status])
        expect(await t.api.refusalOf('web', verb), `${verb} when ${status}`).to.match(NOT_READY);
    }
    t.gce.setStatus('web', 'SUSPENDED');
    t.gce.configure({ stopsSuspended: false });
    expect(await t.api.refusalOf('web', 'stop')).to.match(NOT_READY);
    t.gce.configure({ stopsSuspended: true });
    expect((await t.api.act('web', 'stop')).status).to.equal('TERMINATED');
  });

  it('boots on a start or a reset, but not on a resume or a needless start', async () => {
    await t.api.create('web');
    const boots = [];
    for (const verb of ['start', 'suspend', 'resume', 'reset', 'stop', 'stop', 'start']) {
      await t.api.act('web', verb);
      boots.push(t.gce.instance('web').boots);
    }
    expect(boots).to.deep.equal([1, 1, 1, 2, 2, 2, 3]);
    const { contents, next } = await t.api.get('instances/web/serialPort');
    expect(contents.match(/web login/g)).to.have.length(3);
    expect(await t.api.get('instances/web/serialPort?start=-9')).to.include({
      contents: 'login: \r\n',
      next,
    });
  });

  it('needs a decision on local SSDs to stop', async () => {
    const ssd = {
      type: 'SCRATCH',
      autoDelete: true,
      initializeParams: { diskType: `zones/${ZONE}/diskTypes/local-ssd` },
    };
    const vm = await t.api.create('web', { disks: [boot, ssd] });
    expect(vm.disks[1]).to.include({ type: 'SCRATCH', deviceName: 'local-ssd-0', diskSizeGb: '375' });
    expect(await t.api.refusalOf('web', 'stop')).to.include('discard-local-ssd');
    expect(await t.api.refusalOf('web', 'detachDisk?deviceName=local-ssd-0')).to.include('Local SSD');
    expect((await t.api.act('web', 'stop?discardLocalSsd=false')).disks[1].savedState).to.equal('PRESERVED');
    expect(
      await t.api.refusalOf('web', 'setMachineType', { machineType: machineType('e2-small') }),
    ).to.include('local-ssd');
    await t.api.act('web', 'start');
    expect((await t.api.act('web', 'stop?discardLocalSsd=true')).disks[1]).to.not.have.property('savedState');
  });

  it('does not suspend GPUs, confidential VMs, own keys or too much memory', async () => {
    const scheduling = { onHostMaintenance: 'TERMINATE' };
    const guestAccelerators = [
      { acceleratorType: `zones/${ZONE}/acceleratorTypes/nvidia-tesla-t4`, acceleratorCount: 1 },
    ];
    for (const [type, fields, complaint] of [
      ['n1-standard-2', { guestAccelerators }, 'accelerators'],
      ['n2d-standard-2', { confidentialInstanceConfig: { confidentialInstanceType: 'SEV' } }, 'Confidential'],
      ['n2-standard-2', { disks: [{ ...boot, diskEncryptionKey: { rawKey: 'a2V5' } }] }, 'encryption keys'],
      ['n2-highmem-32', {}, '208 GB'],
    ] as const) {
      await t.api.create(type, { machineType: machineType(type), scheduling, ...fields });
      expect(await t.api.refusalOf(type, 'suspend')).to.include(complaint);
    }
  });

  it('deletes an unprotected instance with its auto-delete disks only', async () => {
    const data = (diskName: string) => ({
      autoDelete: true,
      deviceName: diskName,
      initializeParams: { diskName },
    });
    await t.api.create('web', { disks: [boot, data('kept'), data('erased')] });
    await t.api.act('web', 'setDiskAutoDelete?deviceName=kept&autoDelete=false');
    expect((await t.api.act('web', 'setDeletionProtection')).deletionProtection).to.equal(true);
    expect(await t.api.refusal('DELETE', 'instances/web')).to.match(/^400 invalidResourceUsage.*protected/);
    await t.api.act('web', 'setDeletionProtection?deletionProtection=false');
    await t.api.change('DELETE', 'instances/web');
    expect(await t.api.refusal('GET', 'instances/web')).to.match(/^404 notFound/);
    expect(t.gce.disks().map(({ name, users }) => [name, users])).to.deep.equal([['kept', []]]);
  });

  it('stops or deletes a preempted Spot VM, and leaves a trace', async () => {
    const stops = await t.api.create('stops', {
      machineType: machineType('e2-small'),
      scheduling: { provisioningModel: 'SPOT' },
    });
    expect(stops.scheduling).to.include({
      preemptible: true,
      automaticRestart: false,
      onHostMaintenance: 'TERMINATE',
      instanceTerminationAction: 'STOP',
    });
    t.gce.configure({ spotIsPreemptible: false });
    const goes = await t.api.create('goes', {
      scheduling: { provisioningModel: 'SPOT', instanceTerminationAction: 'DELETE' },
    });
    expect(goes.scheduling.preemptible).to.equal(false);
    t.gce.preempt('stops');
    t.gce.preempt(goes.id);
    expect(t.gce.instances().map(({ name, status }) => [name, status])).to.deep.equal([
      ['stops', 'TERMINATED'],
    ]);
    expect((await traces('preempted')).map(({ targetId }) => targetId)).to.have.members([stops.id, goes.id]);
  });

  it('tells a run limit from a shutdown inside the guest', async () => {
    const limited = (instanceTerminationAction: string) => ({
      scheduling: { maxRunDuration: { seconds: '3600' }, instanceTerminationAction },
    });
    await t.api.create('web', limited('STOP'));
    t.gce.reachRunLimit('web');
    const vm = await t.api.get('instances/web');
    expect(Date.parse(vm.lastStopTimestamp) - Date.parse(vm.lastStartTimestamp)).to.be.at.least(3_600_000);
    t.gce.stallNext('start');
    await t.api.ok('POST', 'instances/web/start');
    t.gce.shutDownGuest('web');
    expect(t.gce.instance('web')).to.include({ status: 'TERMINATED', boots: 2 });
    await t.api.create('job', limited('DELETE'));
    expect(() => t.gce.preempt('job')).to.throw('not preemptible');
    t.gce.reachRunLimit('job');
    t.gce.removeInstance('web');
    expect([t.gce.instances(), t.gce.disks()]).to.deep.equal([[], []]);
    for (const type of ['deferredStop', 'guestTerminate', 'deferredDelete'])
      expect(await traces(type)).to.have.length(1);
    expect(await traces('preempted')).to.deep.equal([]);
  });
});
