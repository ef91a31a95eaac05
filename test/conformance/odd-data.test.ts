import { expect } from 'chai';
import { provider } from '../support/cloud-names.ts';
import { eventually } from '../support/eventually.ts';
import { rewriting } from '../support/impostors.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  setStatus,
  SIMULATED,
  stuckAt,
  takeCalls,
} from '../support/instances.ts';
import { scenario } from '../support/scenario.ts';
import { inWiredWorld } from '../support/wired-world.ts';
import { BASIC, type World } from '../support/world.ts';

const SERVICE = {
  openstack: 'Nova',
  gce: 'Compute Engine',
  yandex: 'Yandex',
  stackit: 'STACKIT',
  'huawei-iec': 'IEC',
}[provider];
const VM_LIST = /(servers(\/detail)?|instances)(\?|$)/;

/** Gives the VM `web` a state that is no text, in lists or in single reads. */
const withOddState = (inLists: boolean) =>
  rewriting((body, url) =>
    VM_LIST.test(url) === inLists
      ? JSON.parse(JSON.stringify(body), (_key, value) =>
          value?.name === 'web' && value.status ? { ...value, status: { odd: 'canary' } } : value,
        )
      : body,
  );

const expectNoCanary = (world: World) =>
  expect(JSON.stringify([world.get('web').status, world.logs])).not.to.include('canary');

describe('conformance: data that Drover cannot read', () => {
  it('an odd VM is reported by its field, and not changed', () =>
    inWiredWorld({}, async (world, { wire }) => {
      await created(world);
      wire.impostor = withOddState(false);
      await world.edit('web', { powerState: 'Stopped' });
      const words = new RegExp(
        `${SERVICE}.* answered GET /\\S+, but reply\\.(server\\.)?status is not of the type string`,
      );
      await world.reason('web', 'CloudUnavailable', words);
      expect(world.writes()).to.deep.equal([]);
      expectNoCanary(world);

      wire.impostor = undefined;
      await world.ready('web', ({ powerState }) => expect(powerState).to.equal('Stopped'));
    }));

  it('an odd item in a list is not taken for absent, so its VM is not made again', () =>
    inWiredWorld({ syncInterval: '30s' }, async (world, { wire }) => {
      const { id } = await created(world);
      await world.stopOperator();
      await setStatus(world, () => ({}));
      wire.impostor = withOddState(true);
      wire.onRebirth();
      await world.reason('web', 'AccountNotReady', /reply\.\S+\[\d+\]\.status is not of the type string/);
      const since = world.clock.now();
      await eventually(() => expect(world.clock.now() - since).to.be.above(120_000));
      expect(world.writes()).to.deep.equal([]);
      expectNoCanary(world);

      wire.impostor = undefined;
      expect(await world.ready('web')).to.include({ id });
      await expectOnlyVm(world, { id });
    }));

  scenario('a create with an odd reply is not sent again', SIMULATED, async (world) => {
    const { calls, faults } = world.cloud;
    const body = { id: 7, name: 7, server: { id: 7 }, server_ids: [7] };
    faults.answer(calls.create, { status: 200, body }, { afterActing: true });
    await world.apply('web', BASIC);
    const { id } = await world.ready('web');
    expectCalls(world, 'create');
    await expectOnlyVm(world, { id });
  });

  scenario('a malformed stored step is reported, and not sent', SIMULATED, async (world) => {
    await created(world);
    const fault = await stuckAt(world, world.cloud.calls.stop, () =>
      world.edit('web', { powerState: 'Stopped' }),
    );
    await world.stopOperator();
    fault.remove();
    takeCalls(world);
    const storeVerb = (verb: string) =>
      setStatus(world, (status) => {
        const steps = status.operation.steps.map((step) => ({ ...step, args: { verb } }));
        return { ...status, operation: { ...status.operation, steps } };
      });

    await storeVerb('canary');
    world.startOperator();
    await world.reason(
      'web',
      'CloudUnavailable',
      'The stored step "setPower" cannot be run: args.verb has an unknown form.',
    );
    expectCalls(world);

    await world.stopOperator();
    await storeVerb('stop');
    world.startOperator();
    await world.ready('web');
    expectCalls(world, 'stop');
  });
});
