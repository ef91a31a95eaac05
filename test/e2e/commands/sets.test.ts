import { expect } from 'chai';
import { API_VERSION } from '../../../src/api/names.ts';
import { BASIC, names } from '../../support/cloud-names.ts';
import { commit, droverIn, manifestOf, startIn, yamlOf } from '../../support/drover.ts';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { downtimeSince, LABELS, setIs } from '../../support/sets.ts';

const manifest = (spec: object = {}, vm: object = {}) => ({
  apiVersion: API_VERSION,
  kind: 'ComputeInstanceSet',
  metadata: { name: 'web', labels: LABELS },
  spec: { replicas: 3, template: { metadata: { labels: LABELS }, spec: { ...BASIC, ...vm } }, ...spec },
});

describe('the commands, on a set', () => {
  scenario('plan a roll and a scale-in, approve it, follow it and reboot', async (world) => {
    const plan = (...objects: object[]) =>
      droverIn(world, ['plan', '-f', '-', '--prune', '-l', 'app=web'], yamlOf(...objects));
    expect((await plan(manifest())).stdout).to.match(
      /\+ create \S+\/web \(set\)[^]*3 members: web-0, web-1, web-2[^]*Plan: 1 to create\./,
    );
    await commit(world, yamlOf(manifest()));
    await setIs(world);
    expect(await plan(manifest())).to.include({ code: 0, stdout: 'No changes. 1 unchanged.\n' });
    expect((await plan(manifestOf('other', BASIC, { labels: LABELS }))).stdout).to.include('3 to delete');

    const next = manifest({ replicas: 2 }, { image: names.imageB });
    const { stdout } = await plan(next);
    expect(stdout).to.match(
      /~ update \S+\/web \(set\)[^]*Erases each member's boot disk[^]*2 members[^]*- delete \S+\/web-2/,
    );
    await commit(world, yamlOf(next));
    const { status } = await setIs(world, 'AwaitingApproval');
    expect(stdout).to.include(`"${status.plan.id}"`);

    const watch = startIn(world, ['status', 'web', '--watch']);
    try {
      await eventually(() =>
        expect(watch.output.stdout).to.match(
          /web-0 +old +Running[^]*web-1 +updating +Running +AwaitingApproval/,
        ),
      );
      const approved = await droverIn(world, ['approve', '--all', '--yes']);
      expect(approved.stdout.match(/Approved plan.*/g)).to.deep.equal([
        `Approved plan ${status.plan.id} of ${world.namespace}/web (set).`,
      ]);
      await eventually(() =>
        expect(watch.output.stdout).to.match(
          /web-1 +updated[^]*web-0 +updating +Rebuilding[^]*UpToDate: 2 of 2/,
        ),
      );
    } finally {
      watch.child.kill();
    }

    const start = world.versions.length;
    expect((await droverIn(world, ['reboot', '-l', 'app=web'])).stdout).to.equal(
      `${world.namespace}/web (set) is asked to reboot its members, which take turns.\n`,
    );
    await world.ready('web-0', ({ history }) => expect(history[0].goal).to.equal('Reboot'));
    expect(downtimeSince(world, start)).to.deep.equal({ order: ['web-1', 'web-0'], mostAtOnce: 1 });
  });

  scenario('approve shows many plans as one table', async (world) => {
    const fleet = ['a', 'b', 'c', 'd'];
    for (const name of fleet) await world.apply(name, BASIC);
    for (const name of fleet) await world.ready(name).then(() => world.edit(name, { image: names.imageB }));
    for (const name of fleet) await world.reason(name, 'AwaitingApproval');
    const lines = (await droverIn(world, ['approve', '--all', '--yes'])).stdout.trim().split('\n');
    expect(lines).to.have.length(6);
    expect(lines[1]).to.match(/\/a +\w{12} +Rebuild +image -> debian-13.* no +the boot disk of the VM/);
    for (const name of fleet) await world.ready(name);
  });
});
