import { expect } from 'chai';
import { FINALIZERS } from '../../../src/api/names.ts';
import { expectCalls } from '../../support/instances.ts';
import { manifestOf, planIn } from '../../support/drover.ts';
import { eventually } from '../../support/eventually.ts';
import { BASIC } from '../../support/world.ts';
import { tenantScenarios } from './support.ts';

describe("a tenant in another namespace's account", () => {
  const tenantScenario = tenantScenarios();

  tenantScenario(
    'is let in by allowedNamespaces alone, and holds the account only then',
    async (world, landlord) => {
      const { accountRef } = landlord;
      const finalizers = async () => (await landlord.account()).metadata.finalizers ?? [];
      const refused = () =>
        world.reason('web', 'AccountNotReady', `that has ${world.namespace} in its allowedNamespaces`);
      await landlord.allow('someone-else');
      await world.apply('web', { ...BASIC, accountRef });
      await refused();
      expect(await planIn(world, [manifestOf('new', { ...BASIC, accountRef })])).to.nested.include({
        code: 2,
        'new.reason': 'AccountNotReady',
      });
      expect(await finalizers()).to.deep.equal([]);
      expectCalls(world);

      await landlord.allow('someone-else', world.namespace);
      const { id } = await world.ready('web');
      expect(await finalizers()).to.deep.equal([FINALIZERS.inUse]);
      expect((await planIn(world, [manifestOf('web', { ...BASIC, accountRef })])).code).to.equal(0);
      expectCalls(world, 'create');

      await landlord.allow();
      await refused();
      await world.delete('web');
      await eventually(async () => expect(await finalizers()).to.deep.equal([]));
      expect(await refused()).to.include({ id });
      expectCalls(world);
      await landlord.allow(world.namespace);
      await world.gone('web');
    },
  );

  tenantScenario('cannot bring a VM along from an account of its own', async (world, { accountRef }) => {
    const id = await world.cloud.makeVm();
    await world.apply('web', { adopt: { id } });
    await world.ready('web');
    world.cloud.requests.clear();
    await world.apply('web', { ...BASIC, accountRef, powerState: 'Stopped' });
    await world.reason('web', 'AccountChanged', `as a tenant of ${accountRef.namespace}/shared`);
    expectCalls(world);
  });
});
