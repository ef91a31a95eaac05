import { isRealCloud } from './cloud-names.ts';
import { PATIENCE_MS } from './eventually.ts';
import { World, type WorldOptions } from './world.ts';

type Play = (world: World) => Promise<unknown>;

/** A scenario mostly waits, so the next few are begun alongside it. Not under --grep, which would skip them. */
const AT_ONCE = process.argv.some((arg) => /^(-[gf]$|--f?grep)/.test(arg))
  ? 1
  : Number(process.env.DROVER_TEST_PARALLEL ?? 4);

const starters: (() => Promise<void>)[] = [];

async function run(options: WorldOptions, play: Play) {
  const world = await World.start(options);
  try {
    await play(world);
  } catch (error) {
    if (process.env.DROVER_TEST_LOGS) console.error(world.logs.map((line) => line.trim()).join('\n'));
    await world.close(false);
    throw error;
  }
  await world.close(true);
}

/** A test in a world of its own. One that sets `simulator` is left out of a run on a real cloud. */
export function scenario(title: string, ...rest: [Play] | [WorldOptions, Play]) {
  const [options, play] = rest.length === 1 ? [{}, ...rest] : rest;
  if (isRealCloud && options.simulator) return;

  let result: Promise<void> | undefined;
  const index = starters.push(() => (result ??= run(options, play))) - 1;
  it(title, () => {
    for (const start of starters.slice(index, index + AT_ONCE)) start().catch(() => {}); // Its own test reports it.
    return starters[index]();
  }).timeout(4 * PATIENCE_MS);
}
