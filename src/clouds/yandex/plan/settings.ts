/** Compares the fields of the table in ../settings.ts, and the two that place a VM for good. */
import { changeInBatches } from '../../shared/entries.ts';
import type { Patch } from '../../shared/values.ts';
import { update } from '../actions/settings.ts';
import { hostnameOf } from '../instance.ts';
import { misfit, unknownPlatform } from '../platforms.ts';
import { inGiB, type Instance } from '../resources.ts';
import { creationSettings, hasValues, presentValue, SETTINGS, shown, wantedValue } from '../settings.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

const isOfSize = ({ field }: { field: string }) =>
  field === 'machineType' || field.startsWith('yandex.resources.');

function managedSettings(sheet: Worksheet) {
  return SETTINGS.flatMap((setting) => {
    const value = wantedValue(setting, sheet.intent.spec, sheet.isRemoved(setting.field));
    return value === undefined ? [] : [{ ...setting, value }];
  });
}

const valuesOf = (settings: { path: string; value: unknown }[]): Patch =>
  Object.fromEntries(settings.map(({ path, value }) => [path, value]));

/** `request` has all the settings that the VM would have. */
function checkSize(sheet: Worksheet, request: Record<string, unknown>): void {
  const platformId = request.platformId as Instance['platformId'];
  const { cores, memory, coreFraction, gpus = 0 } = (request.resourcesSpec as Instance['resources']) ?? {};
  if (platformId === undefined) {
    sheet.unsupported('machineType', 'a new VM needs a platform, such as standard-v3.');
  } else if (cores === undefined || memory === undefined) {
    sheet.unsupported(
      'yandex.resources',
      'machineType names only the platform. Set cores and memoryGiB here.',
    );
  } else {
    if (platformId !== sheet.survey.vm?.raw.platformId)
      sheet.need('machineType', unknownPlatform(platformId));
    const size = {
      cores: Number(cores),
      memoryGiB: inGiB(memory),
      coreFraction: Number(coreFraction) || 100,
      gpus: Number(gpus),
    };
    const [part, offer] = misfit(platformId, size) ?? [];
    if (part && offer) sheet.unsupported(`yandex.resources.${part}`, offer);
  }
}

export function compareSettings(sheet: Comparing): void {
  const { raw } = sheet.survey.vm;
  const differences = managedSettings(sheet)
    .map((setting) => ({
      ...setting,
      from: shown(setting, presentValue(setting, raw)),
      to: shown(setting, setting.value),
    }))
    .filter(({ field, from, to }) => from !== to && sheet.isCompared(field));

  const resizing = differences.filter(isOfSize);
  if (resizing.length > 0) {
    sheet.serving(
      resizing.map(({ field }) => field),
      () => checkSize(sheet, creationSettings(raw, valuesOf(resizing))),
    );
  }
  const withImpact = (wanted: string) => differences.filter(({ impact }) => impact === wanted);
  changeInBatches(sheet, withImpact('Live'), (batch) =>
    update.step({ values: valuesOf(batch) }, { summary: 'update the VM' }),
  );
  changeInBatches(
    sheet,
    withImpact('Restart'),
    (batch) =>
      update.step(
        { values: valuesOf(batch) },
        batch.some(isOfSize)
          ? { summary: 'resize the VM', phase: 'Resizing', allowedIn: ['Stopped'] }
          : { summary: 'update the stopped VM', allowedIn: ['Stopped'] },
      ),
    'Restart',
  );
}

export function comparePlacement(sheet: Comparing): void {
  const { vm, intent } = sheet.survey;
  const { zone, hostname } = intent.spec;
  if (zone !== undefined && zone !== vm.zone) sheet.replace({ field: 'zone', from: vm.zone, to: zone });
  if (hostname !== undefined && hostname !== hostnameOf(vm) && hostname !== vm.raw.fqdn) {
    sheet.replace({ field: 'hostname', from: hostnameOf(vm), to: hostname });
  }
}

/** The spec's settings, over those of the VM's predecessor. */
export function settingsOfNewVm(sheet: Worksheet): Record<string, unknown> {
  const { vm, intent } = sheet.survey;
  const managed = managedSettings(sheet);
  const values = { ...(!vm && { name: intent.objectName }), ...valuesOf(managed) };
  const settings = creationSettings(vm?.raw, values);
  // A size that a VM has is one that Yandex offers, whatever our table says.
  const keepsSize = vm && hasValues(vm.raw, valuesOf(managed.filter(isOfSize)));
  if (!keepsSize) checkSize(sheet, settings);
  const inherited = vm && !sheet.isRemoved('hostname') ? hostnameOf(vm) : undefined;
  return { ...settings, hostname: intent.spec.hostname ?? inherited };
}
