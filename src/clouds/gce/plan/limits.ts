/** What GCE would refuse, told before anything is stopped or deleted for it. */
import { durationMs } from '../../../api/duration.ts';
import { entryField, interfaceFields } from '../../../plan/fields.ts';
import { MARKER_KEYS, MARKER_PREFIX } from '../../../plan/owner.ts';
import { USER_DATA_KEYS } from '../../shared/edits.ts';
import { SSH_KEYS_KEY } from '../../shared/entries.ts';
import { refuseForeignFields } from '../../shared/foreign-fields.ts';
import { isName, regionOf } from '../paths.ts';
import type { Instance } from '../resources.ts';
import { isSpot, isTiedToHost, mayBeEnded } from '../scheduling.ts';
import { checkDistinct } from './provide.ts';
import type { Worksheet } from './worksheet.ts';

export const MOST_VALUE_BYTES = 256 * 1024;
const MOST_METADATA_BYTES = 512 * 1024;
const MOST_LABELS = 64 - Object.keys(MARKER_KEYS).length;
const LABEL_KEY = /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u;
const LABEL_VALUE = /^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u;
const NAME_RULE = 'up to 63 lower-case letters, digits and inner dashes, beginning with a letter';
const RESERVED = `keys that begin with ${MARKER_PREFIX} are Drover's own. Choose another.`;
const RUN_LIMIT = { shortestMs: 30_000, longestMs: 120 * 86_400_000 };

const INSTEAD = {
  securityGroups: 'GCE has no security groups. Use tags, and firewall rules that target them.',
  keyPair: 'GCE has no key pairs. Put the public key in sshKeys.',
  adminPassword: 'GCE sets no passwords. Use sshKeys or userData.',
  'networkInterfaces[].port': 'GCE has no ports. Name a network or a subnet.',
  'networkInterfaces[].publicIP.pool': 'GCE has no address pools. Use {}, or the address of a reserved one.',
};

function checkLabels(sheet: Worksheet): void {
  const entries = Object.entries(sheet.intent.spec.labels ?? {});
  for (const [index, [key, value]] of entries.entries()) {
    const refuse = (why: string) => sheet.unsupported(entryField('labels', key), why);
    const allowed = 'up to 63 lower-case letters, digits, _ and -';
    if (key.startsWith(MARKER_PREFIX)) refuse(RESERVED);
    else if (!LABEL_KEY.test(key)) refuse(`on GCE a label's key is ${allowed}, beginning with a letter.`);
    else if (!LABEL_VALUE.test(value)) refuse(`on GCE a label's value is ${allowed}.`);
    else if (index >= MOST_LABELS) refuse(`GCE has room for ${MOST_LABELS} labels beside Drover's marker.`);
  }
}

function checkMetadata(sheet: Worksheet): void {
  const { metadata = {}, sshKeys, userData } = sheet.intent.spec;
  let totalBytes = 0;
  for (const [key, value] of Object.entries(metadata)) {
    const refuse = (why: string) => sheet.unsupported(entryField('metadata', key), why);
    totalBytes += Buffer.byteLength(key + value);
    if (key.startsWith(MARKER_PREFIX)) refuse(RESERVED);
    else if (!/^[\w-]{1,128}$/.test(key)) refuse('on GCE a key is up to 128 letters, digits, _ and -.');
    else if (sshKeys && key === SSH_KEYS_KEY) refuse('spec.sshKeys writes this key. Use one of the two.');
    else if (userData && USER_DATA_KEYS.includes(key))
      refuse('spec.userData writes this key. Use one of the two.');
    else if (Buffer.byteLength(value) > MOST_VALUE_BYTES || totalBytes > MOST_METADATA_BYTES) {
      refuse('GCE takes 256 KiB in a value, and 512 KiB in all. Shorten it.');
    }
  }
}

function checkNames(sheet: Worksheet): void {
  const { name, hostname, tags = [] } = sheet.intent.spec;
  if (name !== undefined && !isName(name)) sheet.unsupported('name', `on GCE a name is ${NAME_RULE}.`);
  if (hostname !== undefined && !(hostname.includes('.') && hostname.split('.').every(isName))) {
    sheet.unsupported(
      'hostname',
      'GCE takes only a fully qualified name in lower case, such as web.example.com.',
    );
  }
  for (const tag of tags.filter((each) => !isName(each))) {
    sheet.unsupported(entryField('tags', tag), `on GCE a tag is ${NAME_RULE}.`);
  }
}

function checkInterfaces(sheet: Worksheet): void {
  for (const [field, { ipv6, publicIP, gce = {} }] of interfaceFields(sheet.intent.spec)) {
    if (gce.securityPolicy !== undefined && !publicIP && !gce.ipv6AccessConfig) {
      sheet.unsupported(`${field}.gce.securityPolicy`, 'it guards an external address. Set publicIP too.');
    }
    if ((ipv6 ?? gce.ipv6AccessConfig) !== undefined && (gce.stackType ?? 'IPV4_ONLY') === 'IPV4_ONLY') {
      const message = 'IPv6 needs gce.stackType IPV4_IPV6 or IPV6_ONLY on this interface.';
      const blocks = Object.keys(sheet.intent.asked).filter((recorded) => recorded.startsWith(field));
      sheet.obstacles.push({ field, reason: 'Unsupported', message, blocks });
    }
  }
}

export function checkLimits(sheet: Worksheet, region: string | undefined): void {
  const { zone } = sheet.intent.spec;
  refuseForeignFields(sheet, 'gce', INSTEAD);
  checkNames(sheet);
  checkLabels(sheet);
  checkMetadata(sheet);
  checkInterfaces(sheet);
  checkDistinct(sheet);
  if (zone === undefined) return;
  if (!isName(zone)) sheet.unsupported('zone', 'it is not the name of a zone, such as us-central1-a.');
  else if (region !== undefined && regionOf(zone) !== region) {
    sheet.unsupported('zone', `it is outside the account's region, ${region}.`);
  }
}

/** A VM that is yet to be made needs what an adopted one can do without. */
export function checkNewVm(sheet: Worksheet): void {
  const { intent, namesake, machineType, source } = sheet.survey;
  const { name, zone, bootDisk } = intent.spec;
  if (name === undefined && !isName(intent.objectName)) {
    sheet.unsupported(
      'name',
      `set it, since this object's own name is not one that GCE takes: ${NAME_RULE}.`,
    );
  }
  if (zone === undefined) sheet.unsupported('zone', 'GCE needs one, such as us-central1-a.');
  if (intent.spec.machineType === undefined) sheet.unsupported('machineType', 'a new VM needs one.');
  if (!source && bootDisk?.diskId === undefined) sheet.unsupported('image', 'a new VM needs one.');
  sheet.need('machineType', machineType);
  if (namesake) {
    sheet.obstruct('name', 'InUse', `the VM ${namesake.id} has this name. Choose another, or adopt that VM.`);
  }
}

/** `instance` has the settings that the VM would end up with. */
export function checkScheduling(sheet: Worksheet, instance: Partial<Instance>): void {
  const { intent, vm } = sheet.survey;
  const { powerState, gce: { scheduling: asked = {}, localSsds, localSsdOnStop } = {} } = intent.spec;
  const { scheduling } = instance;
  if (powerState === 'Suspended' && isTiedToHost(instance)) {
    sheet.unsupported(
      'powerState',
      'GCE cannot suspend a VM that has accelerators or is confidential. Use Stopped.',
    );
  }
  if (asked.instanceTerminationAction !== undefined && !mayBeEnded(scheduling)) {
    const message = 'it applies only with provisioningModel SPOT or maxRunDuration. Remove it.';
    sheet.serving(['gce.scheduling.provisioningModel', 'gce.scheduling.maxRunDuration'], () =>
      sheet.unsupported('gce.scheduling.instanceTerminationAction', message),
    );
  }
  if (asked.maxRunDuration === undefined) return;

  const refuse = (why: string) => sheet.unsupported('gce.scheduling.maxRunDuration', why);
  const limitMs = durationMs(asked.maxRunDuration);
  const hasSsds = (localSsds?.count ?? vm?.localSsds.length ?? 0) > 0;
  if (limitMs < RUN_LIMIT.shortestMs || limitMs > RUN_LIMIT.longestMs) refuse('GCE takes from 30s to 2880h.');
  if (scheduling?.preemptible && !isSpot(scheduling)) refuse('a preemptible VM cannot have one. Use SPOT.');
  if (hasSsds && scheduling?.instanceTerminationAction === 'STOP' && localSsdOnStop !== 'Discard') {
    refuse('a stop at the run limit erases local SSDs. To agree to that, set gce.localSsdOnStop to Discard.');
  }
}
