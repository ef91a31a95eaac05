/** A world whose operator sits behind a wire, on a clock that hurries, beside a VM that is none of its business. */
import { expect } from 'chai';
import { parse } from 'yaml';
import { kubeconfigWith } from './kube.ts';
import { isRealCloud } from './cloud-names.ts';
import { endLogin } from './outages.ts';
import { World, type WorldOptions } from './world.ts';
import { Wire } from './wire.ts';

const TICK_MS = 10;
const LEAP_MS = 250;
/** A test's own token for the cloud lasts an hour. */
const MAX_LEAPT_MS = 45 * 60_000;
/** Shorter than a request's deadline, so that a token can run out while a reply is on its way. */
const SHORT_TOKEN_MS = 30_000;
const LOGINS = ['token', 'federation'];

/** Hurries the clock whenever the operator is only waiting. Gives the function that ends this. */
export function hurry(world: World, wire: Wire) {
  let [leaptMs, lastLull] = [0, wire.lull];
  const timer = setInterval(() => {
    const { lull } = wire;
    if (lull !== undefined && lull === lastLull && (leaptMs += LEAP_MS) < MAX_LEAPT_MS)
      world.clock.skip(LEAP_MS);
    lastLull = lull;
  }, TICK_MS);
  return () => clearInterval(timer);
}

export async function tapAll(world: World, wire: Wire, syncInterval: string) {
  const { controlPlane, dir } = world.cluster;
  const ca = Buffer.from(
    parse(controlPlane.kubeconfigText).clusters[0].cluster['certificate-authority-data'],
    'base64',
  );
  const server = await wire.tap('cluster', controlPlane.server, ca);
  const kubeconfig = await kubeconfigWith(controlPlane, dir, { cluster: { server } });
  const endpoints = { ...world.cloud.account.endpoints };
  for (const service of Object.keys(endpoints).filter((name) => !LOGINS.includes(name)))
    endpoints[service] = await wire.tap('cloud', endpoints[service]);

  await world.applySecret('cloud', world.cloud.secret);
  await world.applyAccount('default', { endpoints, syncInterval, defaults: { snapshots: undefined } });
  // One that is still starting ends with the wire's refusal as its error.
  wire.onDeath = async () =>
    void (await world.stopOperator('SIGKILL').catch((error) => expect(error.status).to.equal(403)));
  wire.onLoginEnd = (hasExpired) => {
    const renew = endLogin(world);
    if (hasExpired) world.clock.skip(SHORT_TOKEN_MS);
    return renew;
  };
  // A real cloud cannot be hurried, so there the operator is a process, and really killed.
  wire.onRebirth = () =>
    isRealCloud ? world.spawnOperator(['--kubeconfig', kubeconfig]) : world.startOperator({ kubeconfig });
  return { kubeconfig, endpoints };
}

/** Follows every VM that the cloud ever has, by the cloud's own books. */
function watchGuests(world: World, wire: Wire, bystander: string) {
  const boots = new Map<string, number>();
  let mostAtOnce = 0;
  const look = async () => {
    const guests = (await world.cloud.guests()).filter(({ id }) => id !== bystander);
    for (const guest of guests) boots.set(guest.id, guest.boots);
    mostAtOnce = Math.max(mostAtOnce, guests.length);
  };
  wire.onCloudCall = (method) => (isRealCloud && method === 'GET' ? undefined : look());
  return async () => {
    await look();
    return {
      mostAtOnce,
      vmsEver: boots.size,
      boots: [...boots.values()].reduce((sum, count) => sum + count, 0),
    };
  };
}

export interface Wired {
  wire: Wire;
  tally: ReturnType<typeof watchGuests>;
}

type Options = Pick<WorldOptions, 'cluster'> & { syncInterval?: string; hasShortTokens?: boolean };

/** At the end the objects are deleted. It fails if a disk, a port or an address is left, or the other VM was touched. */
export async function inWiredWorld<T>(
  { syncInterval = '5m', hasShortTokens, ...options }: Options,
  play: (world: World, wired: Wired) => Promise<T>,
): Promise<T> {
  const simulator = isRealCloud ? undefined : { stepMs: 1 };
  const world = await World.start({ ...options, simulator, account: false, operator: false });
  const wire = new Wire(world.clock);
  const stopHurrying = isRealCloud ? () => {} : hurry(world, wire);
  // The operator may complain of what is done to it, but not trip over itself.
  world.expectedErrors = /^(?![^]*(TypeError|RangeError|ReferenceError))/;
  let hasPassed = false;
  try {
    const bystander = await world.cloud.makeVm('bystander');
    const bystanderNow = async () => [
      await world.cloud.vm(bystander),
      (await world.cloud.guests()).find(({ id }) => id === bystander),
    ];
    const untouched = await bystanderNow();
    const tally = watchGuests(world, wire, bystander);
    if (hasShortTokens) world.cloud.simulator!.configure({ tokenTtlMs: SHORT_TOKEN_MS });
    await tapAll(world, wire, syncInterval);
    wire.onRebirth();

    const result = await play(world, { wire, tally });
    expect(await bystanderNow(), 'a VM that is not ours').to.deep.equal(untouched);
    hasPassed = true;
    return result;
  } finally {
    if (!hasPassed && process.env.DROVER_TEST_LOGS) console.error(world.logs.join(''));
    await world.close(hasPassed).finally(() => {
      stopHurrying();
      wire.close();
    });
  }
}
