/** How the cloud under test goes about a change, given its gaps. A list names calls in `cloud.calls`. */
import { gaps, names } from '../support/cloud-names.ts';
import type { World } from '../support/world.ts';

const inAStop = (calls: string[]) => ['stop', ...calls, 'start'];

const RESIZE_CALLS = gaps.confirmedResize ? ['resize'] : ['resize', 'finishResize'];
const RESIZE_IN_PLACE = gaps.runningResize ? inAStop(RESIZE_CALLS) : RESIZE_CALLS;

export const RESIZE_STOPPED = gaps.resize ? ['delete', 'create', 'stop'] : RESIZE_CALLS;
export const RESIZE_RUNNING = gaps.resize ? ['delete', 'create'] : RESIZE_IN_PLACE;

/** What another machine type takes. `call` is the first that changes it. */
export const RESIZE = gaps.resize
  ? { impact: 'Replace', policy: 'replace', call: 'delete' }
  : { impact: 'Restart', policy: 'restart', call: 'resize' };

export const RESIZES_UNASKED = gaps.resize ? { updatePolicy: { replace: 'Automatic' } } : {};

/** What a VM keeps through that. */
export const resized = (id: string) => (gaps.resize ? {} : { id });

/** The deepest sleep that a spec may ask for, short of Suspended. */
export const ASLEEP = gaps.shelvedSpec ? 'Stopped' : 'Shelved';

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

/** Another machine type and another image in one commit. */
export const BOTH = {
  replaces: Boolean(gaps.rebuild ?? gaps.resize),
  unasked: { updatePolicy: { ...REIMAGES_UNASKED.updatePolicy, ...RESIZES_UNASKED.updatePolicy } },
};

/** A change that takes the guest down and keeps the VM: what lets it go ahead, its call, and the edit. */
export const IN_PLACE = gaps.resize
  ? { unasked: REIMAGES_UNASKED, call: 'rebuild', edit: { image: names.imageB } }
  : { unasked: {}, call: 'resize', edit: { machineType: names.medium } };

/** Where the cloud has a deletion protection of its own, the call that sets it. */
export const protecting = ({ cloud }: World) => ('protect' in cloud.calls ? ['protect'] : []);
