import { expect } from 'chai';
import { parse } from 'yaml';
import { accountOf } from '../../support/accounts.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  setStatus,
  SIMULATED,
  stuckAt,
  takeCalls,
  untilEvent,
} from '../../support/instances.ts';
import { dataDiskIds } from '../../support/journeys.ts';
import { BASIC, gaps, names } from '../../support/cloud-names.ts';
import { commit, droverIn, leftoversIn } from '../../support/drover.ts';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import type { World } from '../../support/world.ts';
import { ASKS_FIRST, hurrying } from './support.ts';

const DATA = { dataDisks: [{ name: 'data', sizeGiB: 10 }] };

const untilCounted = (world: World, count: number) =>
  eventually(async () => expect((await accountOf(world)).status.leftovers).to.equal(count));

describe('safety: another cluster id or fleet', () => {
  for (const recorded of ['today', '0.1.0']) {
    const strangers = {
      'an operator with another cluster id': async (world: World) => {
        world.startOperator({ clusterId: 'laptop' });
        return () => world.stopOperator().then(() => world.startOperator());
      },
      'an account of another fleet': async (world: World) => {
        await world.applyAccount('other', { fleet: 'other' });
        await world.edit('web', { accountRef: { name: 'other' } });
        world.startOperator();
        return () => world.edit('web', { accountRef: null });
      },
    };
    for (const [title, begin] of Object.entries(strangers)) {
      scenario(
        `${title} lets no object go that ${recorded} stored`,
        recorded === 'today' ? {} : SIMULATED,
        async (world) => {
          const { id } = await created(world);
          await world.stopOperator();
          if (recorded === '0.1.0') await setStatus(world, ({ owner, ...rest }) => rest);
          const end = await begin(world);
          await world.delete('web');
          await world.reason('web', 'OwnedElsewhere');
          await world.sweeps(2);
          expect(world.get('web').metadata.finalizers).to.have.length(1);
          await expectOnlyVm(world, { id });

          await end();
          await world.gone('web');
          expect(await world.cloud.vms()).to.deep.equal([]);
        },
      );
    }
  }
});

describe('safety: leftovers', () => {
  scenario('an orphaned VM is counted, listed, and can be imported again', async (world) => {
    const { id } = await created(world, { deletionPolicy: 'Orphan', name: `${world.namespace}-web` });
    await untilCounted(world, 0);
    expect(await leftoversIn(world)).to.deep.equal([]);

    await world.delete('web');
    await untilEvent(world, 'Released', id);
    const leftovers = await leftoversIn(world);
    expect(leftovers[0]).to.deep.include({
      kind: 'vm',
      id,
      size: names.small,
      formerObject: world.ref('web'),
    });
    expect(leftovers[0].takeBack).to.match(/^drover import .* --id /);
    expect(Date.parse(leftovers[0].createdAt)).to.be.within(Date.now() - 600_000, Date.now() + 600_000);
    await untilCounted(world, leftovers.length);
    expect((await droverIn(world, ['leftovers'])).stdout).to.match(
      new RegExp(`default +vm +${id} +${names.small} +\\d+m +${world.namespace}/web`),
    );

    const { code, stdout, stderr } = await droverIn(world, ['import', '--account', 'default', '--id', id]);
    expect(code, stderr).to.equal(0);
    expect(stderr).not.to.include('will not be Ready');
    await commit(world, stdout);
    const name = `${world.namespace}-web`;
    expect(await world.ready(name)).to.include({ id });
    expect(await leftoversIn(world)).to.deep.equal([]);
    await world.edit(name, { deletionPolicy: 'Delete', bootDisk: { deleteWithInstance: true } });
  });

  scenario(
    'a VM that turns up after its object has gone is listed, and left alone',
    SIMULATED,
    async (world) => {
      const marker = (await world.cloud.vm((await created(world)).id)).marker;
      await world.delete('web');
      await world.gone('web');
      const id = await world.cloud.makeVm('web', marker);
      await world.cloud.makeVm('theirs', { ...marker, 'drover-cluster': 'another' });
      takeCalls(world);

      await untilCounted(world, 1);
      const listed = (await leftoversIn(world)).map((each) => [each.id, each.formerObject.name]);
      expect(listed).to.deep.equal([[id, 'web']]);
      expectCalls(world);
    },
  );

  if (gaps.givenDisks) return;

  scenario(
    'a deletion names the disk that it keeps, which is a leftover until an object names it',
    ASKS_FIRST,
    async (world) => {
      const [id] = dataDiskIds(await created(world, DATA));
      await world.delete('web');
      const { plan, message } = await world.reason('web', 'AwaitingApproval');
      expect(plan.keeps).to.have.length(1);
      for (const text of [plan.keeps[0], message]) expect(text).to.include(id);
      await world.approve('web');
      await untilEvent(world, 'Released', `It keeps ${plan.keeps[0]}`);

      const [leftover, ...others] = await leftoversIn(world);
      expect(others).to.deep.equal([]);
      expect(leftover).to.deep.include({ kind: 'disk', id, size: '10 GiB', formerObject: world.ref('web') });
      expect(leftover.delete).to.include(id);
      await untilCounted(world, 1);

      const {
        dataDisks: [entry],
      } = parse(leftover.takeBack);
      await world.apply('heir', { ...BASIC, dataDisks: [{ ...entry, deleteWithInstance: true }] });
      await world.ready('heir');
      expect(await leftoversIn(world)).to.deep.equal([]);
    },
  );

  scenario(
    'deletionProtection holds an unused disk, and after a restart so does a written Delete',
    SIMULATED,
    async (world) => {
      const spec = { ...BASIC, ...DATA, deletionProtection: true };
      const fault = await stuckAt(world, world.cloud.calls.create, () => world.apply('web', spec));
      await world.delete('web');
      await world.reason('web', 'DeletionProtected');
      await world.stopOperator();
      fault.remove();
      await world.edit('web', { deletionProtection: false });
      world.startOperator();
      await world.gone('web');
      expect((await leftoversIn(world)).map(({ kind }) => kind)).to.deep.equal(['disk']);
      await created(world, { dataDisks: [{ ...DATA.dataDisks[0], deleteWithInstance: true }] });
    },
  );

  for (const hasRestarted of [false, true]) {
    const title = hasRestarted ? 'after a restart, once that is approved' : 'unasked';
    scenario(
      `an empty disk that was made for a VM which never ran goes with its object, ${title}`,
      { ...SIMULATED, ...ASKS_FIRST },
      async (world) => {
        await stuckAt(world, world.cloud.calls.create, () => world.apply('web', { ...BASIC, ...DATA }));
        if (hasRestarted) await world.stopOperator().then(() => world.startOperator());
        await world.delete('web');
        if (hasRestarted)
          expect((await hurrying(world, world.approve('web'))).erases.join()).to.include('never ran');
        await world.gone('web');
        expect(await leftoversIn(world)).to.deep.equal([]);
      },
    );
  }
});
