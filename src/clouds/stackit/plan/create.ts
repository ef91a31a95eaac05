/** The steps that make a VM, by itself or in place of another. */
import type { Step } from '../../../api/operation.ts';
import type { Removal } from '../../../plan/cloud.ts';
import { found } from '../../../plan/lookup.ts';
import { createServer } from '../actions/lifecycle.ts';
import { partDeletion } from '../actions/parts.ts';
import { bootVolumeOf, ledgerOf } from '../dependents.ts';
import { BOOT_VOLUME } from '../markers.ts';
import type { Volume } from '../resources.ts';
import { bootOfNewVm, reusableBootVolume } from './boot.ts';
import { networkOfNewVm } from './create-network.ts';
import { dataVolumesOfNewVm } from './data-volumes.ts';
import { vmRemoval } from './delete.ts';
import type { Diff, VmDiff } from './diff.ts';
import { entriesOfNewVm } from './entries.ts';
import { checkLimits } from './limits.ts';
import { isDoomedBootVolume } from './losses.ts';
import { settingsOfNewVm } from './machine.ts';
import { settingAside } from './volumes.ts';

function building(diff: Diff, bootVolume: Volume | undefined) {
  const { observed, intent } = diff;
  checkLimits(diff, true);
  const settings = settingsOfNewVm(diff);
  const zone = found(observed.zone)?.id ?? intent.spec.zone ?? '';
  const boot = bootOfNewVm(diff, zone, bootVolume);
  const data = dataVolumesOfNewVm(diff, zone);
  const network = networkOfNewVm(diff);
  const server = {
    ...settings,
    imageId: boot.imageId,
    labels: entriesOfNewVm(diff, 'labels'),
    metadata: intent.spec.metadata ?? {},
  };
  const inherits = Object.keys(entriesOfNewVm(diff, 'metadata')).filter(
    (key) => !Object.hasOwn(server.metadata, key),
  );
  const inheritsUserData = !('userData' in intent.asked || 'userData' in intent.applied);
  const create = createServer.step(
    { server, nics: network.refs, bootVolume: boot.ref, volumes: data.refs, inheritsUserData, inherits },
    { summary: 'create the VM', effect: 'createsVm', once: true, carries: ['userData'], inherits },
  );
  return {
    bootRef: boot.ref,
    parts: [...network.before, ...data.steps, ...boot.steps],
    create: [...network.between, create],
    finishing: network.after,
  };
}

export function creation(diff: Diff): Step[] {
  const { parts, create, finishing } = building(diff, reusableBootVolume(diff, false));
  return [...parts, ...create, ...finishing];
}

/**
 * New volumes and NICs are made while the old VM still runs, so that a refusal costs nothing. The old boot volume
 * goes last: if STACKIT refuses the new VM, its data is still there to go back to.
 */
export function replacement(diff: VmDiff): Removal {
  const { observed } = diff;
  const old = bootVolumeOf(observed);
  const isOldDoomed = old !== undefined && isDoomedBootVolume(observed, old);
  const reused = reusableBootVolume(diff, isOldDoomed);
  const retired = old && old !== reused ? [old] : [];
  const doomed = isOldDoomed ? retired : [];
  const spared = isOldDoomed ? [] : retired.filter((volume) => ledgerOf(observed).isOwn(volume, BOOT_VOLUME));

  const { bootRef, parts, create, finishing } = building(diff, reused);
  const removal = vmRemoval(observed, doomed, true);
  const undo = bootRef && 'made' in bootRef ? [partDeletion('volumes', bootRef)] : undefined;
  const steps = [
    ...parts,
    ...removal.steps.map((step) => ({ ...step, undo })),
    ...spared.map(settingAside),
    ...create,
    // Consent to this was spent on the VM's deletion, so no later edit holds it up.
    ...doomed.map(({ id }) => ({ ...partDeletion('volumes', { id }), optional: true })),
    ...finishing,
  ];
  return { steps, erases: removal.erases, obstacles: [...diff.obstacles, ...removal.obstacles] };
}
