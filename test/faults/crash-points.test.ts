import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { expect } from 'chai';
import { isRealCloud, provider } from '../support/cloud-names.ts';
import { JOURNEYS } from '../support/journeys.ts';
import { expectNoWorse, replay } from './replay.ts';
import { SEED } from '../support/seed.ts';
import { FAULTS, type Fault, type Point } from '../support/wire.ts';

/** How many of each journey's cases to try: a number, or `all`. */
const { DROVER_FAULT_CASES: CASES = '2', DROVER_FAULT_ONLY: ONLY = '' } = process.env;

const IS_EXHAUSTIVE = provider === 'openstack' && !isRealCloud;
const TRIED = isRealCloud ? (['dies after'] as const) : FAULTS;

/** These differ from another fault only in whether the call reaches the cloud, which a read leaves as it was. */
const UNSEEN_IN_A_READ = ['dies after', 'arrives late', 'dies, and it arrives late'];

const titleOf = ({ name, fault }) => `${name}: ${fault}`;
const lotOf = (target) =>
  createHash('sha256')
    .update(SEED + titleOf(target))
    .digest('hex');

describe(`one fault at any call, on ${provider}`, () => {
  for (const [title, journey] of Object.entries(JOURNEYS)) {
    it(`leaves "${title}" no worse off than a clean run`, async () => {
      const clean = await replay(journey);
      const isTried = ({ side, isChange }: Point, fault: Fault) => {
        // Each adapter reads in its own way, and any of its reads may be the one that finds the login ended.
        if (fault.startsWith('login')) return side === 'cloud';
        const isPoint = (IS_EXHAUSTIVE && !journey.isAdaptersOnly) || (side === 'cloud' && isChange);
        return isPoint && (isChange || !UNSEEN_IN_A_READ.includes(fault));
      };
      const points = clean.points.filter((point) => TRIED.some((fault) => isTried(point, fault)));
      const cases = points
        .flatMap((point) =>
          TRIED.filter((fault) => isTried(point, fault)).map((fault) => ({ ...point, fault })),
        )
        .filter((target) => new RegExp(ONLY).test(titleOf(target)))
        .sort((a, b) => lotOf(a).localeCompare(lotOf(b)))
        .slice(0, CASES === 'all' ? Infinity : Number(CASES));

      const failures: string[] = [];
      let struck = 0;
      const attempt = async (target) => {
        try {
          const run = await replay(journey, target);
          struck += Number(run.hasStruck);
          // How often the operator polls or reports depends on timing. What it changes in the cloud does not.
          if (target.side === 'cloud' && target.isChange)
            expect(run.hasStruck, 'the call was made').to.equal(true);
          expectNoWorse(run, clean);
        } catch (error) {
          failures.push(`${titleOf(target)}: ${error.message} ${JSON.stringify(error.actual ?? '')}`);
        }
      };
      await Readable.from(cases).forEach(attempt, {
        concurrency: Number(process.env.DROVER_TEST_PARALLEL ?? 4),
      });
      // Mocha tells the details only at the end, which in a whole run is long in coming.
      const counts = `      ${points.length} points, ${cases.length} cases, ${struck} struck`;
      if (CASES === 'all') console.log([counts, ...failures].join('\n'));
      expect(failures.length, `\n${failures.join('\n')}\n`).to.equal(0);
    }).timeout(3_600_000);
  }
});
