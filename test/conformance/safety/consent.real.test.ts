import { expect } from 'chai';
import { accountOf } from '../../support/accounts.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  setStatus,
  SIMULATED,
  stuckAt,
  takeCalls,
} from '../../support/instances.ts';
import { REIMAGE, REIMAGES_UNASKED } from '../ways.ts';
import { provider } from '../../support/cloud-names.ts';
import { planIn } from '../../support/drover.ts';
import { scenario } from '../../support/scenario.ts';
import { ASKS_FIRST, userData } from './support.ts';

describe('safety: consent', () => {
  scenario('under Approve, a prune erases nothing until that is approved', ASKS_FIRST, async (world) => {
    const { id } = await created(world);
    await world.delete('web');
    const { plan } = await world.reason('web', 'AwaitingApproval', `delete the VM ${id}`);
    expect(plan.erases).to.have.length(1);
    await world.expectQuiet('web');
    expectCalls(world);
    await expectOnlyVm(world, { id, power: 'Running' });

    await world.approve('web');
    await world.gone('web');
    await created(world, { deletionPolicy: 'Delete' });
    await world.delete('web');
    await world.gone('web');
    expect(await world.cloud.vms()).to.deep.equal([]);
  });

  const withdrawals = {
    'the annotation is removed': [(world) => world.annotate('web', 'approve', null), 'AwaitingApproval'],
    "the account's default becomes Never": [
      (world) => world.applyAccount('default', { defaults: { updatePolicy: { [REIMAGE.policy]: 'Never' } } }),
      'UpdateForbidden',
    ],
  } as const;
  for (const [title, [withdraw, reason]] of Object.entries(withdrawals)) {
    scenario(`an approved change that the cloud has not accepted yet stops when ${title}`, async (world) => {
      const { cloud } = world;
      const { id } = await created(world, userData('one'));
      await world.edit('web', userData('two'));
      const { plan } = await world.reason('web', 'AwaitingApproval');
      const fault = await stuckAt(world, cloud.calls[REIMAGE.call], () =>
        world.annotate('web', 'approve', plan.id),
      );

      await withdraw(world);
      await world.reason('web', reason);
      fault.remove();
      takeCalls(world);
      await world.expectQuiet('web');
      await expectOnlyVm(world, { id, power: 'Running' });
      expect(world.get('web').status.history.map(({ outcome }) => outcome)).to.include('Interrupted');

      // It was never used, so it can be given again.
      await world.applyAccount('default');
      await world.annotate('web', 'approve', plan.id);
      await world.ready('web');
    });
  }

  for (const recorded of ['today', '0.1.0']) {
    scenario(
      `a deletion that ${recorded} began stops when the account's default becomes Approve`,
      async (world) => {
        const { id } = await created(world);
        const fault = await stuckAt(world, world.cloud.calls.delete, () => world.delete('web'));
        if (recorded === '0.1.0') {
          await world.stopOperator();
          await setStatus(world, ({ operation: { policy, ...operation }, owner, ...rest }) => ({
            ...rest,
            operation,
          }));
          world.startOperator();
        }
        await world.applyAccount('default', { defaults: { deletionPolicy: 'Approve' } });
        await world.reason('web', 'AwaitingApproval', `delete the VM ${id}`);
        fault.remove();
        await world.expectQuiet('web');
        await expectOnlyVm(world, { id, power: 'Running' });
      },
    );
  }

  scenario(
    'an Automatic change stops when the account comes to ask for approval',
    SIMULATED,
    async (world) => {
      await world.applyAccount('default', { defaults: REIMAGES_UNASKED });
      const { id } = await created(world, userData('one'));
      const fault = await stuckAt(world, world.cloud.calls[REIMAGE.call], () =>
        world.edit('web', userData('two')),
      );
      await world.applyAccount('default');
      await world.reason('web', 'AwaitingApproval');
      fault.remove();
      await world.expectQuiet('web');
      await expectOnlyVm(world, { id, power: 'Running' });
    },
  );

  scenario(
    'once the erasing call is accepted, the change is finished whatever becomes of its approval',
    SIMULATED,
    async (world) => {
      const { calls, faults } = world.cloud;
      await created(world, userData('one'));
      // GCE's rebuild only takes the old disk off. A later call erases it.
      const held = faults.hang(provider === 'gce' ? { method: 'DELETE' } : calls[REIMAGE.call], {
        afterActing: true,
      });
      await world.edit('web', userData('two'));
      await world.approve('web');
      await held.struck;
      await world.annotate('web', 'approve', null);
      held.remove();
      expect((await world.ready('web')).history[0].outcome).to.equal('Succeeded');
      expectCalls(world, ...REIMAGE.running);
    },
  );

  scenario("a plan of an account's new defaults shows every VM that they would erase", async (world) => {
    await created(world, userData('one'));
    await world.edit('web', userData('two'));
    const { plan } = await world.reason('web', 'AwaitingApproval');
    const { apiVersion, kind, spec } = await accountOf(world);
    const withDefaults = (defaults: object) => [
      { apiVersion, kind, metadata: { name: 'default' }, spec: { ...spec, defaults } },
    ];

    expect(await planIn(world, withDefaults(spec.defaults)))
      .to.include({ code: 0 })
      .and.not.have.property('web');
    const { code, web } = await planIn(world, withDefaults({ ...spec.defaults, ...REIMAGES_UNASKED }));
    expect(code).to.equal(1);
    expect(web.plan.erases).to.deep.equal(plan.erases);
    expect(web.plan).not.to.have.property('id');
  });
});
