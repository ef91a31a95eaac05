/** What Yandex would refuse, or has no place for. In a replacement, its own refusal would come too late. */
import { refuseForeignFields } from '../../shared/foreign-fields.ts';
import { checkEntryLimits } from '../../shared/guest-metadata/compare.ts';
import { valueAt } from '../../shared/values.ts';
import type { Diff } from '../observe.ts';
import { maxDisks } from '../platforms.ts';
import { isName, type Hardware } from '../resources.ts';

const ADVICE = {
  keyPair: 'Yandex holds no key pairs. Use spec.sshKeys.',
  adminPassword: 'Yandex sets no passwords. Set one in spec.userData.',
  tags: 'Yandex has no tags. Use spec.labels.',
  'networkInterfaces[].network':
    "on Yandex an interface belongs to a subnet. Give that subnet's id in subnet.",
  'networkInterfaces[].port': "Yandex has no ports. Give a subnet's id in subnet.",
  'networkInterfaces[].publicIP.pool': 'Yandex has one pool of public addresses. Write publicIP: {}.',
};

const LABELS = {
  key: /^[a-z][-_./\\@0-9a-z]{0,62}$/,
  value: /^[-_./\\@0-9a-z]{0,63}$/,
  characters: 'lower-case letters, digits and -_./\\@',
};

/** `name` is the one that the VM is to get, if that is managed. */
function checkName(diff: Diff, name: string | undefined): void {
  const { vm: namesake } = diff.observed.namesakes;
  if (name !== undefined && !isName(name)) {
    const rule =
      'up to 63 lower-case letters, digits, hyphens and underscores, from a letter to a letter or digit';
    diff.unsupported('name', `Yandex takes no VM named "${name}". Set a name of ${rule}.`);
  } else if (namesake !== undefined) {
    const message = `the VM ${namesake} has the name "${name ?? ''}", and a folder takes each name once. Set another, or adopt that VM.`;
    diff.obstruct('name', 'InUse', message);
  }
}

function checkSshKeys(diff: Diff): void {
  if ((diff.intent.spec.sshKeys?.length ?? 0) < 2) return;
  const message =
    'on Yandex a guest takes only the first key. Give further ones to cloud-init, in spec.userData.';
  diff.unsupportedWhole('sshKeys', message);
}

/** `settings` are those that the VM would have, as a request spells them. */
export function checkDiskCount(
  diff: Diff,
  settings: Record<string, unknown>,
  counts: { disks: number; interfaces: number },
  hardware: Hardware | undefined,
): void {
  const cores = Number(valueAt(settings, 'resourcesSpec.cores'));
  const max = maxDisks(String(settings.platformId), cores, counts.interfaces, hardware);
  if (counts.disks <= max) return;
  const cause = `the VM would have ${counts.disks} disks, and Yandex takes ${max} with its image, cores and interfaces.`;
  diff.unsupportedWhole('dataDisks', `${cause} Use fewer, or an image of hardware generation 2.`);
}

export function checkLimits(diff: Diff): void {
  const { vm, intent } = diff.observed;
  const { name = vm ? undefined : intent.objectName, hostname, powerState } = intent.spec;
  refuseForeignFields(diff, 'yandex', ADVICE);
  checkName(diff, name);
  checkSshKeys(diff);
  checkEntryLimits(diff, { cloud: 'Yandex', label: LABELS });
  if (hostname !== undefined && !/^[a-z][-.a-z0-9]*$/.test(hostname)) {
    diff.unsupported('hostname', 'on Yandex it is in lower case, and begins with a letter.');
  }
  if (powerState === 'Suspended') diff.unsupported('powerState', 'Yandex cannot suspend a VM. Use Stopped.');
}
