/** The steps that make a VM, by itself or in place of another. */
import type { GuestField, Step } from '../../../api/operation.ts';
import type { Removal } from '../../../plan/cloud.ts';
import { found, pick } from '../../shared/names.ts';
import { SHOWS_WITHIN_MS } from '../actions/action.ts';
import { checkPassword, createVm } from '../actions/build.ts';
import type { Quota } from '../resources.ts';
import type { Supply } from '../survey.ts';
import { removal } from './delete.ts';
import { volumesOfNewVm } from './disks.ts';
import { naming } from './identity.ts';
import { checkLimits } from './limits.ts';
import { networkOfNewVm } from './network.ts';
import { coverageOfNewVm } from './placement.ts';
import { usableImage } from './system.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

/** A VM takes one of each. The types' names are not published, so any other is left for IEC to judge. */
function checkQuotas(sheet: Worksheet, quotas: Quota[]): void {
  const { vm } = sheet.survey;
  for (const { type = '', quota = -1, used = 0 } of quotas) {
    const isGroup = /^edge_?clouds?$/i.test(type);
    const freed = vm && (!isGroup || vm.owner?.attempt !== undefined) ? 1 : 0;
    if ((isGroup || /^(instance|server)s?$/i.test(type)) && quota >= 0 && used - freed >= quota) {
      sheet.obstruct(
        'machineType',
        'QuotaExceeded',
        `the account uses ${used} of its ${quota} ${type}. Free one, or have the quota raised.`,
      );
    }
  }
}

function flavorId(sheet: Worksheet, { flavors }: Supply): string | undefined {
  const { vm, intent, site } = sheet.survey;
  const text = intent.spec.machineType ?? vm?.raw.flavor?.id;
  if (text !== undefined)
    return sheet.need('machineType', pick(`${found(site)?.name ?? 'IEC'} flavor`, text, flavors))?.id;
  sheet.unsupported('machineType', 'a new VM needs one.');
  return undefined;
}

export function creation(sheet: Worksheet, supply: Supply): Step[] {
  checkLimits(sheet, true);
  checkQuotas(sheet, supply.quotas);
  const image = usableImage(sheet);
  if (image) sheet.pins.image = image.id;
  const { network, fields, sequels } = networkOfNewVm(sheet);
  const server = {
    ...fields,
    ...volumesOfNewVm(sheet, image),
    image_ref: image?.id,
    flavor_ref: flavorId(sheet, supply),
    key_name: sheet.need('keyPair', sheet.survey.keyPair),
  };
  const carries: GuestField[] = ['userData', 'adminPassword'];
  const create = createVm.step(
    { server, network, coverage: coverageOfNewVm(sheet) },
    { summary: 'create the VM', effect: 'createsVm', once: true, showsWithinMs: SHOWS_WITHIN_MS, carries },
  );
  return [create, naming(sheet), ...sequels];
}

export function replacement(sheet: Comparing, supply: Supply): Removal {
  const { steps, erases } = removal(sheet.survey, sheet.survey.vm);
  const checks = sheet.intent.spec.adminPassword
    ? [checkPassword.step({}, { summary: 'take the password', carries: ['adminPassword'] })]
    : [];
  return { steps: [...checks, ...steps, ...creation(sheet, supply)], erases, obstacles: sheet.obstacles };
}
