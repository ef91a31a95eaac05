import type { Power, Step } from '../../api/operation.ts';
import type { PowerHop } from '../../plan/cloud.ts';
import type { StepDetails } from './actions.ts';

/** A cloud's calls that change the power state, by its own words for them. */
export type PowerVerbs<Verb extends string> = Record<
  Verb,
  { from: Power | Power[]; to: Power; phase: string }
>;

/** Gives the function that finds the one call from a state to another, if there is one. */
export function hopsBy<Verb extends string>(
  verbs: PowerVerbs<Verb>,
  action: { step(args: { verb: Verb }, details: StepDetails): Step },
): (from: Power, to: Power) => PowerHop[] {
  return (from, to) =>
    (Object.keys(verbs) as Verb[])
      .filter((verb) => verbs[verb].to === to && [verbs[verb].from].flat().includes(from))
      .map((verb) => ({
        to,
        step: action.step(
          { verb },
          { summary: `${verb} the VM`, phase: verbs[verb].phase, allowedIn: [from] },
        ),
      }));
}
