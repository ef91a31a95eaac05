/** How the cloud under test goes about a change, given its gaps. A list names calls in `cloud.calls`. */
import { gaps } from '../support/cloud-names.ts';
import type { World } from '../support/world.ts';

const inAStop = (calls: string[]) => ['stop', ...calls, 'start'];

export const RESIZE_STOPPED = gaps.confirmedResize ? ['resize'] : ['resize', 'finishResize'];
export const RESIZE_RUNNING = gaps.runningResize ? inAStop(RESIZE_STOPPED) : RESIZE_STOPPED;

/** What another image or other user data takes. `call` is the one after which there is no way back. */
export const REIMAGE = gaps.rebuild
  ? { impact: 'Replace', policy: 'replace', call: 'delete', running: ['delete', 'create'] }
  : {
      impact: 'Rebuild',
      policy: 'rebuild',
      call: 'rebuild',
      running: gaps.runningRebuild ? inAStop(['rebuild']) : ['rebuild'],
    };

export const REIMAGES_UNASKED = { updatePolicy: { [REIMAGE.policy]: 'Automatic' } };

/** What a VM keeps through that. */
export const lasting = (id: string) => (gaps.rebuild ? {} : { id });

/** Where the cloud has a deletion protection of its own, the call that sets it. */
export const protecting = ({ cloud }: World) => ('protect' in cloud.calls ? ['protect'] : []);
