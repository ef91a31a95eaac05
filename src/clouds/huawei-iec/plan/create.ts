/** The steps that make a VM, by itself or in place of another. */
import type { Step } from '../../../api/operation.ts';
import type { Replacement } from '../../../plan/cloud.ts';
import { found } from '../../../plan/lookup.ts';
import { creatingVm } from '../../shared/actions.ts';
import { pick } from '../../shared/names.ts';
import { SHOWS_WITHIN_MS } from '../actions/action.ts';
import { checkPassword, createVm } from '../actions/build.ts';
import type { Diff, Supply, VmDiff } from '../observe.ts';
import type { Quota } from '../resources.ts';
import { removal } from './delete.ts';
import { volumesOfNewVm } from './disks.ts';
import { naming } from './identity.ts';
import { checkLimits } from './limits.ts';
import { inheritedSubnets, networkOfNewVm } from './network.ts';
import { coverageOfNewVm } from './placement.ts';
import { usableImage } from './system.ts';

/** A VM takes one of each. The types' names are not published, so any other is left for IEC to judge. */
function checkQuotas(diff: Diff, quotas: Quota[]): void {
  const { vm } = diff.observed;
  for (const { type = '', quota = -1, used = 0 } of quotas) {
    const isGroup = /^edge_?clouds?$/i.test(type);
    const freed = vm && (!isGroup || vm.owner?.attempt !== undefined) ? 1 : 0;
    if ((isGroup || /^(instance|server)s?$/i.test(type)) && quota >= 0 && used - freed >= quota) {
      diff.obstruct(
        'machineType',
        'QuotaExceeded',
        `the account uses ${used} of its ${quota} ${type}. Free one, or have the quota raised.`,
      );
    }
  }
}

function flavorId(diff: Diff, { flavors }: Supply): string | undefined {
  const { vm, intent, site } = diff.observed;
  const text = intent.spec.machineType ?? vm?.raw.flavor?.id;
  if (text !== undefined)
    return diff.need('machineType', pick(`${found(site)?.name ?? 'IEC'} flavor`, text, flavors))?.id;
  diff.unsupported('machineType', 'a new VM needs one.');
  return undefined;
}

export function creation(diff: Diff, supply: Supply): Step[] {
  checkLimits(diff, true);
  checkQuotas(diff, supply.quotas);
  const image = usableImage(diff);
  if (image) diff.pins.image = image.id;
  const { network, fields, sequels } = networkOfNewVm(diff);
  const server = {
    ...fields,
    ...volumesOfNewVm(diff, image),
    image_ref: image?.id,
    flavor_ref: flavorId(diff, supply),
    key_name: diff.need('keyPair', diff.observed.keyPair),
  };
  const create = createVm.step(
    { server, network, coverage: coverageOfNewVm(diff) },
    { ...creatingVm(undefined, 'adminPassword'), showsWithinMs: SHOWS_WITHIN_MS },
  );
  return [create, naming(diff), ...sequels];
}

export function replacement(diff: VmDiff, supply: Supply): Replacement {
  const { steps, erases } = removal(diff.observed, diff.observed.vm);
  const checks = diff.intent.spec.adminPassword
    ? [checkPassword.step({}, { summary: 'take the password', carries: ['adminPassword'] })]
    : [];
  const { wanted } = diff.observed;
  const others = inheritedSubnets(diff).filter((subnet) => !wanted.some((nic) => nic.subnet === subnet));
  return {
    steps: [...checks, ...steps, ...creation(diff, supply)],
    erases,
    obstacles: diff.obstacles,
    inherited: { networkInterfaces: others.map(({ id }) => ({ subnet: id })) },
  };
}
