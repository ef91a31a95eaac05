import { expect } from 'chai';
import { answers } from '../member.ts';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import {
  change,
  changeApproved,
  create,
  outlastNameCache,
  refused,
  settle,
  uniqueName,
  withFixtures,
} from './support.ts';

async function flavorId(world: World, name: string): Promise<string> {
  return (await world.cloud.nova.read('/flavors')).flavors.find((flavor) => flavor.name === name).id;
}

describe('OpenStack: flavors and images', () => {
  scenario('are given by id or by name, and a new spelling changes nothing', async (world) => {
    const [small, medium, imageA, imageB] = await Promise.all([
      flavorId(world, names.small),
      flavorId(world, names.medium),
      world.cloud.imageId(names.imageA),
      world.cloud.imageId(names.imageB),
    ]);
    const { id, server, status } = await create(world, { machineType: small, image: imageA });
    expect([server.flavor.original_name, server.image.id]).to.deep.equal([names.small, imageA]);
    expect(status).to.include({ machineType: names.small, image: names.imageA });
    expect((await change(world, { machineType: names.small, image: names.imageA })).calls).to.deep.equal([]);

    const resized = await changeApproved(
      world,
      { machineType: medium, updatePolicy: { restart: 'Approve' } },
      'Restart',
    );
    expect(resized.server).to.include({ id, status: 'ACTIVE' });
    expect(resized.server.flavor.original_name).to.equal(names.medium);

    await refused(
      world,
      { machineType: names.small, name: 'held-back' },
      'Unsupported',
      /machineType: .*smaller disk/,
    );

    const rebuilt = await changeApproved(
      world,
      { machineType: medium, name: null, image: imageB },
      'Rebuild',
    );
    expect(rebuilt.plan.erases).to.deep.equal([`the boot disk of the VM ${id}`]);
    expect([rebuilt.id, rebuilt.server.image.id]).to.deep.equal([id, imageB]);
  });

  scenario('a typo names the nearest names, touches nothing, and clears when mended', async (world) => {
    const right = {
      machineType: names.small,
      image: names.imageA,
      keyPair: names.keyPair,
      zone: names.zoneA,
    };
    const advice = (field: string) =>
      new RegExp(`^spec.${field}: .*"${right[field]}x". The nearest names: ${right[field]}\\b`);
    for (const field of Object.keys(right)) {
      await world.apply('web', { ...BASIC, ...right, [field]: `${right[field]}x` });
      await world.reason('web', 'ReferenceNotFound', advice(field));
    }
    expect(world.writes()).to.deep.equal([]);

    await create(world, right);
    for (const field of Object.keys(right)) {
      await refused(
        world,
        { [field]: `${right[field]}x`, tags: ['held-back'] },
        'ReferenceNotFound',
        advice(field),
      );
      expect((await change(world, { ...right, tags: null })).calls).to.deep.equal([]);
    }
  });

  scenario(
    'an image name is pinned until it is edited',
    withFixtures(async (world, fixtures) => {
      const { glance } = world.cloud;
      const name = uniqueName('nightly: é');
      const older = await fixtures.image(name);
      expect((await create(world, { image: name })).server.image.id).to.equal(older);

      const newer = await fixtures.image(name);
      outlastNameCache(world);
      await settle(world);
      await world.apply('db', { ...BASIC, image: name });
      await world.reason('db', 'ReferenceAmbiguous', `Use one of: ${[older, newer].sort().join(', ')}`);
      await world.delete('db');

      await answers(204, glance.post(`/images/${older}/actions/deactivate`));
      outlastNameCache(world);
      await refused(world, { keyPair: names.keyPair }, 'ReferenceNotFound', `${older} is deactivated`);
      await answers(204, glance.delete(`/images/${older}`));
      outlastNameCache(world);
      await refused(world, { userData: { value: 'x' } }, 'ReferenceNotFound', `${older} has been deleted`);

      const other = await change(world, { keyPair: null, userData: null, machineType: names.medium });
      expect(other.calls).to.deep.equal(['resize', 'confirmResize']);
      expect([other.server.image.id, other.status.image]).to.deep.equal([older, older]);

      expect((await changeApproved(world, { image: newer }, 'Rebuild')).server.image.id).to.equal(newer);
    }),
  );

  scenario('a rebuild by someone else is drift, which no policy undoes unasked', async (world) => {
    const { id, server } = await create(world, { updatePolicy: { rebuild: 'Automatic' } });
    await world.cloud.act(id, { rebuild: { imageRef: await world.cloud.imageId(names.imageB) } });
    const { plan } = await world.reason('web', 'AwaitingApproval');
    expect(plan.changes[0]).to.include({
      field: 'image',
      from: names.imageB,
      impact: 'Rebuild',
      drift: true,
    });
    await world.approve('web');
    expect((await settle(world)).server.image.id).to.equal(server.image.id);
  });

  scenario('an image that needs more than the flavor has is refused', { simulator: {} }, async (world) => {
    world.cloud.simulator!.addImage({ name: 'hungry', min_ram: 2048 });
    await create(world);
    await refused(world, { image: 'hungry' }, 'Unsupported', 'needs 2048 MiB of RAM');
    const { status } = await changeApproved(world, { machineType: 'medium' }, 'Rebuild');
    expect(status).to.include({ image: 'hungry', machineType: 'medium', powerState: 'Running' });
  });

  scenario('an ambiguous flavor lists the candidates', { simulator: {} }, async (world) => {
    const twin = world.cloud.simulator!.addFlavor({ name: 'small' });
    await world.apply('web', BASIC);
    await world.reason('web', 'ReferenceAmbiguous', `Use one of: ${['1', twin].sort().join(', ')}`);
    await create(world, { machineType: twin });
  });

  // Before 2.47 a server shows its flavor's id, and from then on its name.
  for (const maxMicroversion of ['2.46', '2.93']) {
    scenario(
      `at ${maxMicroversion}, a deleted flavor blocks nothing, and only an edit asks for its namesake`,
      { simulator: { maxMicroversion } },
      async (world) => {
        const simulator = world.cloud.simulator!;
        await create(world);
        simulator.removeFlavor('1');
        outlastNameCache(world);
        expect((await change(world, { name: 'renamed' })).calls).to.deep.equal(['PUT /']);

        const namesake = simulator.addFlavor({ name: 'small', vcpus: 3 });
        outlastNameCache(world);
        expect((await change(world, { name: 'again' })).calls).to.deep.equal(['PUT /']);
        expect((await change(world, { machineType: namesake })).calls).to.deep.equal([
          'resize',
          'confirmResize',
        ]);
      },
    );
  }

  scenario(
    'at 2.46, a VM whose flavor is deleted can be adopted',
    { simulator: { maxMicroversion: '2.46' } },
    async (world) => {
      const { id } = await create(world, { deletionPolicy: 'Orphan' }, 'old');
      await world.delete('old');
      await world.gone('old');
      world.cloud.simulator!.removeFlavor('1');
      outlastNameCache(world);
      expect((await create(world, { adopt: { id, takeOver: true }, deletionPolicy: 'Delete' })).id).to.equal(
        id,
      );
    },
  );
});
