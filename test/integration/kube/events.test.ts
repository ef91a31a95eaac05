import { expect } from 'chai';
import { EventRecorder } from '../../../src/kube/events.ts';
import { events } from '../../../src/kube/resources.ts';
import { ManualClock } from '../../support/manual-clock.ts';
import { cut, startApiProxy } from '../../support/api-proxy.ts';
import { clusterWithWidgets, recordingLog, until, widgets } from '../../support/kube.ts';

const started = { type: 'Normal', reason: 'Started', message: 'Resizing to large' };
const failed = { type: 'Warning', reason: 'Failed', message: 'No host has room' };

describe('EventRecorder', () => {
  let cluster, namespace, widget, proxy, clock, lines, recorder;

  before(async () => (cluster = await clusterWithWidgets()));
  beforeEach(async () => {
    namespace = await cluster.newNamespace();
    widget = await cluster.client.create(widgets, { metadata: { namespace, name: 'one' } });
    proxy = await startApiProxy(cluster.controlPlane, cluster.dir);
    clock = new ManualClock(Date.now());
    const recording = recordingLog();
    lines = recording.lines;
    recorder = new EventRecorder({ client: await proxy.connect(), clock, log: recording.log, capacity: 8 });
  });
  afterEach(() => proxy.close());

  async function stored() {
    await recorder.flush();
    return cluster.client.list(events, { namespace });
  }
  const counts = async () => (await stored()).map(({ reason, count }) => `${reason} x${count}`);

  it('shows Events in kubectl describe, in order', async () => {
    recorder.record(widget, started);
    recorder.record(widget, failed);
    await recorder.flush();
    const { stdout } = await cluster.kubectl(['describe', 'widget', 'one', '-n', namespace]);
    expect(stdout).to.match(
      /Normal +Started .* drover +Resizing to large\n +Warning +Failed .* No host has room/,
    );
  });

  it('counts repeats, and writes a burst of them together', async () => {
    for (let n = 0; n < 50; n++) recorder.record(widget, failed);
    expect(await counts()).to.deep.equal(['Failed x50']);
    expect(proxy.calls).to.have.length(2);

    await clock.advance(60_000);
    recorder.record(widget, failed);
    const [event] = await stored();
    expect(event.count).to.equal(51);
    expect(Date.parse(event.lastTimestamp) - Date.parse(event.firstTimestamp)).to.equal(60_000);
  });

  it('makes an expired Event again', async () => {
    recorder.record(widget, failed);
    await cluster.client.delete(events, (await stored())[0].metadata);
    recorder.record(widget, failed);
    expect(await counts()).to.deep.equal(['Failed x2']);
  });

  it('makes no second Event after a lost reply', async () => {
    proxy.onReply = cut;
    recorder.record(widget, failed);
    await recorder.flush();
    proxy.onReply = undefined;
    recorder.record(widget, failed);
    expect(await counts()).to.deep.equal(['Failed x2']);
  });

  it('fits a long message and a long name', async () => {
    const metadata = { namespace, name: `${'a'.repeat(234)}-${'b'.repeat(18)}` };
    recorder.record(await cluster.client.create(widgets, { metadata }), {
      ...failed,
      message: 'é'.repeat(1e6),
    });
    const [event] = await stored();
    expect(event.message).to.equal(`${'é'.repeat(510)}…`);
    expect(event.metadata.name).to.have.length.at.most(253);
  });

  it('warns once, and does not throw, while the server is away', async () => {
    proxy.onRequest = cut;
    recorder.record(widget, started);
    recorder.record(widget, failed);
    expect(await counts()).to.deep.equal([]);
    expect(lines.map(({ level }) => level)).to.deep.equal(['warn', 'debug']);
  });

  it('writes one reason of one object 25 times at once, then once a minute, and loses no count', async () => {
    const recordTimes = async (times: number) => {
      for (let n = 0; n < times; n++) {
        recorder.record(widget, failed);
        await recorder.flush();
      }
    };
    await recordTimes(40);
    recorder.record(widget, started);
    expect(await counts()).to.deep.equal(['Failed x25', 'Started x1']);

    await clock.advance(60_000);
    await recordTimes(2);
    expect(await counts()).to.deep.equal(['Failed x41', 'Started x1']);
  });

  it('holds a bounded backlog while the server hangs, and flush gives up', async () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    proxy.onRequest = () => released;
    for (let n = 0; n < 100; n++) recorder.record(widget, { ...failed, message: `Attempt ${n}` });
    await until(() => proxy.calls.length === 4);
    await Promise.all([recorder.flush(), clock.advance(5000)]);

    release();
    expect(await stored()).to.have.length(8);
  });
});
