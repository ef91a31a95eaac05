/** How long a standby takes to lead once the leader has been sent SIGTERM. Run it with `npx tsx bench/handover.ts`. */
import { clusterWithCrds } from '../test/support/crds.ts';
import { mochaGlobalTeardown } from '../test/support/cluster.ts';
import { eventually } from '../test/support/eventually.ts';
import { BASIC, World } from '../test/support/world.ts';

const ROUNDS = 10;

const world = await World.start({ operator: false, cluster: await clusterWithCrds() });
const spawn = () => world.spawnOperator(['--leader-elect', '--lease-namespace', world.namespace]);
const timeOf = ({ logs }, words: string) =>
  eventually(() => Date.parse(JSON.parse(logs.find((line) => line.includes(words))).time));

try {
  let leader = spawn();
  await world.apply('web', BASIC);
  await world.ready('web');

  const durationsMs = [];
  for (let round = 0; round < ROUNDS; round++) {
    const standby = spawn();
    await timeOf(standby, 'Standing by');
    const signalledAt = Date.now();
    await leader.stop();
    durationsMs.push((await timeOf(standby, 'Drover is running')) - signalledAt);
    leader = standby;
  }
  durationsMs.sort((a, b) => a - b);
  console.log(
    `SIGTERM to a working successor, ${ROUNDS} rounds: median ${durationsMs[ROUNDS / 2]} ms, longest ${durationsMs.at(-1)} ms`,
  );
} finally {
  await world.close(false);
  await mochaGlobalTeardown();
}
