/** The changes that are spoiled at each of their calls. Nothing here names a call: those are found by running them. */
import { expect } from 'chai';
import { gaps, names, provider } from '../support/cloud-names.ts';
import { BASIC, type World } from '../support/world.ts';

export interface Journey {
  /** Leaves things at rest, before any fault. */
  prepare?(world: World): Promise<unknown>;
  /** Makes the change, and waits until the operator says that it is done. */
  travel(world: World): Promise<unknown>;
}

const RICH = {
  ...BASIC,
  dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }],
  networkInterfaces: [{ ...BASIC.networkInterfaces[0], publicIP: {} }],
};

const create = async (world: World, spec: object) => world.apply('web', spec).then(() => world.ready('web'));

/** Consents if it is asked to. Until then, the cloud must have had no call that erases. */
async function commit(world: World, changes: object, erases: boolean) {
  const { requests, calls } = world.cloud;
  requests.clear();
  await world.edit('web', changes);
  if (erases) {
    const { plan } = await world.until('web', (_status, { reason }) =>
      expect(reason).to.be.oneOf(['AwaitingApproval', 'UpToDate']),
    );
    const erasing = [calls.delete, calls.rebuild].flatMap((call) => (call ? requests.list(call) : []));
    expect(
      erasing.map(({ path }) => path),
      'calls that erase without consent',
    ).to.deep.equal([]);
    await world.annotate('web', 'approve', plan.id);
  }
  await world.ready('web');
}

const edit = (from: object, changes: object, erases = false): Journey => ({
  prepare: (world) => create(world, from),
  travel: (world) => commit(world, changes, erases),
});

function powerJourneys(): Record<string, Journey> {
  const states = ['Stopped', !gaps.shelve && 'Shelved', !gaps.suspend && 'Suspended'].filter(Boolean);
  return Object.fromEntries(
    states.flatMap((powerState) => [
      [`to ${powerState}`, edit(BASIC, { powerState })],
      [`from ${powerState}`, edit({ ...BASIC, powerState }, { powerState: 'Running' })],
    ]),
  );
}

/** Only OpenStack's volumes can follow a VM to another zone. */
const MOVABLE = provider === 'openstack' ? RICH : BASIC;

export const JOURNEYS: Record<string, Journey> = {
  create: { travel: (world) => create(world, RICH) },
  ...powerJourneys(),
  resize: edit(BASIC, { machineType: names.medium }, Boolean(gaps.resize)),
  rebuild: edit(RICH, { image: names.imageB }, true),
  'resize and rebuild': edit(BASIC, { machineType: names.medium, image: names.imageB }, true),
  replace: {
    prepare: (world) => create(world, { ...MOVABLE, ...world.cloud.replacing[0] }),
    travel: (world) => commit(world, world.cloud.replacing[1], true),
  },
  adopt: {
    travel: async (world) => create(world, { adopt: { id: await world.cloud.makeVm('found') } }),
  },
  delete: {
    prepare: (world) => create(world, RICH),
    travel: (world) => world.delete('web').then(() => world.gone('web')),
  },
};
