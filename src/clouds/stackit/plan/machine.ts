/** The machine type, the service account, and the settings that only a new server can be given. */
import { found } from '../../shared/names.ts';
import { AWAKE } from '../actions/action.ts';
import { setPower } from '../actions/power.ts';
import { resize, setServiceAccount } from '../actions/settings.ts';
import { IMPACTS } from '../impacts.ts';
import type { MachineType } from '../resources.ts';
import { presentZone } from '../survey.ts';
import { checkRoom } from './limits.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

function neededMachineType(sheet: Worksheet): MachineType | undefined {
  const { vm, machineType, presentMachineType: present } = sheet.survey;
  const wanted = sheet.need('machineType', machineType);
  // What a VM of a retired type would give back is unknown.
  if (!wanted || (vm && !present)) return wanted;
  checkRoom(sheet, 'machineType', 'vcpu', wanted.vcpus - (present?.vcpus ?? 0));
  checkRoom(sheet, 'machineType', 'ram', wanted.ram - (present?.ram ?? 0));
  return wanted;
}

/** `resizesStopped` is false once STACKIT has turned down a resize of the VM as it is now. */
export function compareMachineType(sheet: Comparing, resizesStopped: boolean): void {
  const { vm, intent } = sheet.survey;
  const { machineType = vm.raw.machineType } = intent.spec;
  if (machineType === vm.raw.machineType) return;
  neededMachineType(sheet);

  const isStopped = vm.power === 'Stopped' && resizesStopped;
  const steps = [
    resize.step(
      { machineType },
      { summary: 'resize the VM', phase: 'Resizing', allowedIn: [isStopped ? 'Stopped' : 'Running'] },
    ),
    // It is done at once unless the resize has started the guest.
    ...(isStopped ? [setPower.step({ verb: 'stop' }, { summary: 'leave the VM stopped' })] : []),
  ];
  const difference = { field: 'machineType', from: vm.raw.machineType, to: machineType };
  sheet.change({ ...difference, impact: IMPACTS.machineType, steps, restartsGuest: !isStopped });
}

function serviceAccountOf(sheet: Worksheet): string | undefined {
  const { intent, vm } = sheet.survey;
  return sheet.wanted(
    'stackit.serviceAccount',
    intent.spec.stackit?.serviceAccount,
    vm?.raw.serviceAccountMails?.[0],
  );
}

export function compareServiceAccount(sheet: Comparing): void {
  const field = 'stackit.serviceAccount';
  const [from] = sheet.survey.vm.raw.serviceAccountMails ?? [];
  const to = serviceAccountOf(sheet);
  if (from === to) return;
  const step = (verb: 'attach' | 'detach', mail: string | undefined) =>
    mail === undefined
      ? []
      : [
          setServiceAccount.step(
            { mail, isAttached: verb === 'attach' },
            { summary: `${verb} the service account ${mail}`, allowedIn: AWAKE },
          ),
        ];
  sheet.change({
    field,
    from,
    to,
    impact: IMPACTS[field],
    steps: [...step('detach', from), ...step('attach', to)],
  });
}

/** The spec's, over those of the VM. */
function fixedSettings(sheet: Worksheet) {
  const { intent, vm, affinityGroup: group } = sheet.survey;
  const { keyPair, stackit: { affinityGroup, configDrive, agent } = {} } = intent.spec;
  const groupId = sheet.need('stackit.affinityGroup', group)?.id ?? affinityGroup;
  return {
    keypairName: sheet.wanted('keyPair', keyPair, vm?.raw.keypairName || undefined),
    affinityGroup: sheet.wanted('stackit.affinityGroup', groupId, vm?.raw.affinityGroup),
    configDrive: sheet.wanted('stackit.configDrive', configDrive, vm?.raw.configDrive),
    // With none, the image decides, so a value that was removed asks for nothing else.
    provisioned: agent ?? vm?.raw.agent?.provisioned,
  };
}

export function compareFixedSettings(sheet: Comparing): void {
  const { survey, intent } = sheet;
  const { raw } = survey.vm;
  const wanted = fixedSettings(sheet);
  const zone = presentZone(survey);
  const rows = [
    ['zone', zone, zone && (intent.spec.zone ?? zone)],
    ['keyPair', raw.keypairName || undefined, wanted.keypairName],
    ['stackit.affinityGroup', raw.affinityGroup, wanted.affinityGroup],
    ['stackit.configDrive', String(raw.configDrive ?? false), String(wanted.configDrive ?? false)],
    ['stackit.agent', String(raw.agent?.provisioned ?? false), String(wanted.provisioned ?? false)],
  ] as const;
  for (const [field, from, to] of rows) if (from !== to) sheet.replace({ field, from, to });
  // It is for the first boot, and a Secret's is read only then, so the server's own copy is never compared.
  if (sheet.isEdited('userData')) sheet.replace(sheet.edit('userData'));
}

export function settingsOfNewVm(sheet: Worksheet): Record<string, unknown> {
  const { survey } = sheet;
  const { provisioned, ...fixed } = fixedSettings(sheet);
  const mail = serviceAccountOf(sheet);
  if (!survey.machineType) sheet.unsupported('machineType', 'a new VM needs one.');
  sheet.need('keyPair', survey.keyPair);
  sheet.need('zone', survey.zone);
  return {
    name: sheet.vmName,
    machineType: neededMachineType(sheet)?.name,
    availabilityZone: found(survey.zone)?.id,
    ...fixed,
    agent: provisioned === undefined ? undefined : { provisioned },
    serviceAccountMails: mail === undefined ? undefined : [mail],
  };
}
