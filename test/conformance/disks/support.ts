import { gaps } from '../../support/cloud-names.ts';
import { testDisks, type TestDisks } from '../../support/disks.ts';
import { scenario } from '../../support/scenario.ts';
import type { World } from '../../support/world.ts';

export const DATA = { name: 'data', sizeGiB: 10, deleteWithInstance: true };

/** For the clouds whose disks can outlive a VM. On the other, its own scenarios show that each loss takes approval. */
export function diskScenario(title: string, play: (world: World, disks: TestDisks) => Promise<unknown>) {
  if (!gaps.givenDisks) scenario(title, async (world) => play(world, await testDisks(world)));
}

export const idOf = ({ disks }, name: string): string =>
  disks.find((disk) => (name === 'boot' ? disk.boot : disk.name === name)).id;

export async function deleted(world: World, name = 'web') {
  await world.delete(name);
  await world.gone(name);
}
