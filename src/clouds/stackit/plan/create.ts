/** The steps that make a VM, by itself or in place of another. */
import type { Creation, Replacement } from '../../../plan/cloud.ts';
import {
  planCreation,
  planReplacement,
  type Construction,
  type NewVmDisks,
} from '../../../plan/disks/creation.ts';
import { FORMER_USER_DATA } from '../../../plan/inherit.ts';
import { found } from '../../../plan/lookup.ts';
import { creatingVm } from '../../shared/actions.ts';
import { withOthersEntries } from '../../shared/entries.ts';
import { createServer } from '../actions/lifecycle.ts';
import type { Diff, VmDiff } from '../observe.ts';
import { networkOfNewVm } from './create-network.ts';
import { remarking, writableEntries } from './entries.ts';
import { checkLimits } from './limits.ts';
import { settingsOfNewVm } from './machine.ts';
import { matchNics } from './nics.ts';
import { ephemeralImageId, provisionerOf } from './volumes.ts';

function construct(diff: Diff, { boot, data }: NewVmDisks): Construction {
  const { intent } = diff;
  checkLimits(diff, true);
  const settings = settingsOfNewVm(diff);
  const network = networkOfNewVm(diff);
  const entriesOf = (collection: 'labels' | 'metadata') =>
    withOthersEntries(intent, collection, writableEntries(collection, diff.observed.vm?.[collection]));
  const server = {
    ...settings,
    imageId: boot ? undefined : ephemeralImageId(diff),
    labels: entriesOf('labels'),
    metadata: intent.spec.metadata ?? {},
  };
  const inherits = Object.keys(entriesOf('metadata')).filter((key) => !Object.hasOwn(server.metadata, key));
  const inheritsUserData = !diff.isManaged('userData');
  const fromMemory =
    inheritsUserData && diff.observed.vm?.userData ? [...inherits, FORMER_USER_DATA] : inherits;
  const create = createServer.step(
    {
      server,
      nics: network.refs,
      bootVolume: boot?.disk,
      volumes: data.map(({ disk }) => disk),
      inheritsUserData,
      inherits,
    },
    creatingVm(fromMemory),
  );
  return { before: network.before, create: [...network.between, create], after: network.after };
}

const provisionerOfNewVm = (diff: Diff) =>
  provisionerOf(diff, found(diff.observed.zone)?.id ?? diff.intent.spec.zone ?? '');

export function creation(diff: Diff): Creation {
  return diff.creation(planCreation(provisionerOfNewVm(diff), (disks) => construct(diff, disks)));
}

/** STACKIT lists NICs in no order, so the spec tells it. On a VM that Drover made, those that it does not list came later. */
function orderWarning({ observed }: VmDiff): string | undefined {
  const isUnknown =
    observed.intent.owner.adopted && observed.vm.nics.length > 1 && matchNics(observed).others.length > 0;
  return isUnknown
    ? "STACKIT does not tell the order of the VM's NICs, so the new VM may get them in another. To settle it, list them all in networkInterfaces as the guest has them."
    : undefined;
}

export function replacement(diff: VmDiff): Replacement {
  const { observed } = diff;
  const networkInterfaces = matchNics(observed).others.map(({ networkId: network, ipv4, ipv6 }) => ({
    network,
    ipv4,
    ipv6,
  }));
  const plan = planReplacement(provisionerOfNewVm(diff), (disks) => construct(diff, disks), {
    marking: remarking(observed),
    networkInterfaces,
  });
  return { ...plan, warning: orderWarning(diff) };
}
