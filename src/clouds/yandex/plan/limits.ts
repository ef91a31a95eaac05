/** What Yandex would refuse, or has no place for. In a replacement, its own refusal would come too late. */
import { entryField } from '../../../plan/fields.ts';
import { MARKER_KEYS, MARKER_PREFIX } from '../../../plan/owner.ts';
import { USER_DATA_KEYS } from '../../shared/edits.ts';
import { SSH_KEYS_KEY } from '../../shared/entries.ts';
import { refuseForeignFields } from '../../shared/foreign-fields.ts';
import { isName, MAX_LABELS } from '../resources.ts';
import type { Diff } from './diff.ts';

const ADVICE = {
  keyPair: 'Yandex holds no key pairs. Use spec.sshKeys.',
  adminPassword: 'Yandex sets no passwords. Set one in spec.userData.',
  tags: 'Yandex has no tags. Use spec.labels.',
  'networkInterfaces[].network':
    "on Yandex an interface belongs to a subnet. Give that subnet's id in subnet.",
  'networkInterfaces[].port': "Yandex has no ports. Give a subnet's id in subnet.",
  'networkInterfaces[].publicIP.pool': 'Yandex has one pool of public addresses. Write publicIP: {}.',
};

const LABEL_KEY = /^[a-z][-_./\\@0-9a-z]{0,62}$/;
const LABEL_VALUE = /^[-_./\\@0-9a-z]{0,63}$/;
const LABEL_CHARACTERS = 'up to 63 lower-case letters, digits and -_./\\@';
const MAX_USER_LABELS = MAX_LABELS - Object.keys(MARKER_KEYS).length;
const MAX_VALUE_BYTES = 256 * 1024;
const MAX_METADATA_BYTES = 512 * 1024;
const RESERVED = `keys that begin with ${MARKER_PREFIX} are Drover's own. Rename it.`;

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

function checkLabels(diff: Diff): void {
  const labels = Object.entries(diff.intent.spec.labels ?? {});
  for (const [index, [key, value]] of labels.entries()) {
    const refuse = (message: string) => diff.unsupported(entryField('labels', key), message);
    if (key.startsWith(MARKER_PREFIX)) refuse(RESERVED);
    else if (!LABEL_KEY.test(key))
      refuse(`on Yandex a key begins with a letter, and has ${LABEL_CHARACTERS}.`);
    else if (!LABEL_VALUE.test(value)) refuse(`on Yandex a value has ${LABEL_CHARACTERS}.`);
    else if (index >= MAX_USER_LABELS)
      refuse(`beside Drover's marker, Yandex has room for ${MAX_USER_LABELS} labels.`);
  }
}

function checkMetadata(diff: Diff): void {
  const { metadata = {}, sshKeys, userData } = diff.intent.spec;
  let total = Buffer.byteLength([userData?.value, ...(sshKeys ?? [])].join(''));
  for (const [key, value] of Object.entries(metadata)) {
    const field = entryField('metadata', key);
    const refuse = (message: string) => diff.unsupported(field, message);
    const refuseBeside = (other: string) =>
      diff.serving(
        Object.keys(diff.intent.asked).filter((asked) => asked.startsWith(other)),
        () => refuse(`spec.${other} writes this key too. Remove one of them.`),
      );
    total += Buffer.byteLength(key + value);
    if (key.startsWith(MARKER_PREFIX)) refuse(RESERVED);
    else if (key === SSH_KEYS_KEY && sshKeys) refuseBeside('sshKeys');
    else if (USER_DATA_KEYS.includes(key) && userData) refuseBeside('userData');
    else if (Buffer.byteLength(value) > MAX_VALUE_BYTES) refuse('Yandex takes 256 KiB in a value.');
    else if (total > MAX_METADATA_BYTES) refuse('Yandex takes 512 KiB of metadata and user data in all.');
  }
}

export function checkLimits(diff: Diff): void {
  const { vm, intent } = diff.observed;
  const { name = vm ? undefined : intent.objectName, hostname, powerState } = intent.spec;
  refuseForeignFields(diff, 'yandex', ADVICE);
  checkName(diff, name);
  checkLabels(diff);
  checkMetadata(diff);
  if (hostname !== undefined && !/^[a-z][-.a-z0-9]*$/.test(hostname)) {
    diff.unsupported('hostname', 'on Yandex it is in lower case, and begins with a letter.');
  }
  if (powerState === 'Suspended') diff.unsupported('powerState', 'Yandex cannot suspend a VM. Use Stopped.');
}
