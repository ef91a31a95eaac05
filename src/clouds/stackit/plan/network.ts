/** Interfaces and security groups. Drover makes each NIC by a call of its own, so that it is marked from the start. */
import type { Step } from '../../../api/operation.ts';
import { entryField } from '../../../plan/fields.ts';
import type { Ref } from '../../shared/actions.ts';
import { AWAKE } from '../actions/action.ts';
import { attachNic, createNic, detachNic, groupsText, setGroups } from '../actions/network.ts';
import { partDeletion } from '../actions/parts.ts';
import { rivalAmong, type Holdings } from '../holdings.ts';
import { IMPACTS } from '../impacts.ts';
import type { Nic } from '../resources.ts';
import { nicOn } from '../server.ts';
import { unmarking } from './entries.ts';
import { partName } from './limits.ts';
import { isOwnNic, type Entry, type Matching } from './nics.ts';
import {
  assignPublicIps,
  ownPublicIps,
  publicIpDeletion,
  publicIpOn,
  unbinding,
  type Place,
} from './public-ips.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

const {
  'to add': ADDING,
  'to remove or move': REMOVING,
  'to tidy up after one': TIDYING,
} = IMPACTS['networkInterfaces[]'];

export interface Provided extends Place {
  steps: Step[];
}

export const portField = (id: string) => entryField('networkInterfaces', `port=${id}`);

/** The ids of the spec's security groups, if it has any say and all were found. */
export function wantedGroups(sheet: Worksheet): string[] | undefined {
  const groups = sheet.survey.securityGroups?.map((lookup) => sheet.need('securityGroups', lookup));
  return groups?.every((group) => group !== undefined) ? [...new Set(groups.map(({ id }) => id))] : undefined;
}

export function regrouping(sheet: Worksheet, ref: Ref, nic: Nic, groups: string[] | undefined): Step[] {
  if (!groups || groupsText(groups) === groupsText(nic.securityGroups)) return [];
  if (nic.nicSecurity === false)
    sheet.unsupported('securityGroups', `the NIC ${nic.id} has nicSecurity off, and so takes no groups.`);
  return [
    setGroups.step({ nic: ref, networkId: nic.networkId, groups }, { summary: 'set the security groups' }),
  ];
}

/** Someone else's address is taken off first, so that its fate does not rest on what deleting a NIC does to it. */
export function nicDeletion(holdings: Holdings, { id }: Nic): Step[] {
  const publicIp = publicIpOn(holdings, id);
  const isOthers = publicIp && !ownPublicIps(holdings, [id]).includes(publicIp);
  return [...(isOthers ? unbinding(publicIp) : []), partDeletion('nics', { id })];
}

function givenPort(sheet: Worksheet, { field }: Entry, all: Entry[]): Nic | undefined {
  const { survey } = sheet;
  const port = sheet.need(field, survey.ports.get(field));
  if (!port) return undefined;
  const rival = rivalAmong(survey, port.device);
  const twin = all.find((other) => other.field !== field && other.target === port.id);
  if (rival !== undefined)
    sheet.obstruct(field, 'InUse', `the NIC ${port.id} is on the VM ${rival}. Detach it there.`);
  if (twin) sheet.obstruct(field, 'InUse', `spec.${twin.field} has the same NIC. Remove one of them.`);
  return port;
}

/** Gets the entry's NIC ready, or makes one. */
export function provide(
  sheet: Worksheet,
  entry: Entry,
  all: Entry[],
  groups: string[] | undefined,
): Provided {
  const { survey } = sheet;
  const { field, spec, target } = entry;
  const { publicIP, ipv4, ipv6 } = spec;
  if (target !== undefined) sheet.pins[field] = target;
  sheet.need(field, survey.networks.get(field));
  const port = givenPort(sheet, entry, all);
  const nic = port ?? entry.nic;
  if (nic) {
    const ref = { id: nic.id };
    const handover = port ? unmarking(survey, 'nics', port) : [];
    return {
      field,
      publicIP,
      ref,
      nicId: nic.id,
      steps: [...handover, ...regrouping(sheet, ref, nic, groups)],
    };
  }
  // STACKIT takes an IPv6 address in lower case only.
  const wanted = { name: partName(sheet, 'nic'), ipv4, ipv6: ipv6?.toLowerCase(), securityGroups: groups };
  const step = createNic.step(
    { field, networkId: target ?? '', nic: wanted },
    { summary: 'create a NIC', once: true },
  );
  return { field, publicIP, ref: { made: field }, nicId: undefined, steps: [step] };
}

function compareGroups(sheet: Comparing, { wanted, others }: Matching, groups: string[] | undefined): void {
  const listed = wanted.flatMap(({ nic }) => (nic && nicOn(sheet.survey.vm, nic.id) ? [nic] : []));
  const differing = (wanted.length > 0 ? listed : others).filter(
    (nic) => groupsText(nic.securityGroups) !== groupsText(groups),
  );
  if (!groups || !differing[0]) return;
  sheet.change({
    field: 'securityGroups',
    from: groupsText(differing[0].securityGroups),
    to: groupsText(groups),
    impact: IMPACTS.securityGroups,
    steps: differing.flatMap((nic) => regrouping(sheet, { id: nic.id }, nic, groups)),
  });
}

/** New NICs are attached before old ones are detached, so that the server is never without one. */
export function compareNetwork(sheet: Comparing, matching: Matching): void {
  const { survey } = sheet;
  const { wanted, former, unused } = matching;
  const isAttached = (nicId: string | undefined) => nicOn(survey.vm, nicId) !== undefined;
  // No NIC joins the VM with other groups than the spec's.
  const missing = wanted.filter(({ nic }) => !isAttached(nic?.id)).map(({ field }) => field);
  const groups = sheet.serving(missing, () => wantedGroups(sheet));
  compareGroups(sheet, matching, groups);

  const places = wanted.map((entry) =>
    provide(sheet, entry, wanted, isAttached(entry.nic?.id) ? undefined : groups),
  );
  const leaving = [...former.map(({ nic }) => nic.id), ...unused.map(({ id }) => id)];
  const { moves, surplus } = assignPublicIps(sheet, places, leaving);
  for (const [index, { field, ref, nicId, steps }] of places.entries()) {
    const move = moves[index];
    if (isAttached(nicId)) {
      if (steps.length > 0) sheet.change({ field, to: nicId, impact: TIDYING, steps });
      if (move?.steps.length) sheet.change({ ...move, impact: IMPACTS['networkInterfaces[].publicIP'] });
    } else {
      const attach = attachNic.step({ nic: ref }, { summary: 'attach the NIC', allowedIn: AWAKE });
      sheet.change({
        field,
        to: nicId ?? 'a new NIC',
        impact: ADDING,
        steps: [...steps, attach, ...(move?.steps ?? [])],
      });
    }
  }

  const releasing = (nic: Nic) =>
    surplus.filter(({ networkInterface }) => networkInterface === nic.id).map(publicIpDeletion);
  for (const { field, nic } of former) {
    const detach = detachNic.step({ id: nic.id }, { summary: `detach the NIC ${nic.id}`, allowedIn: AWAKE });
    const deletion = isOwnNic(survey, nic) ? nicDeletion(survey, nic) : [];
    sheet.change({ field, from: nic.id, impact: REMOVING, steps: [detach, ...releasing(nic), ...deletion] });
  }
  // An operation that was cut short can leave these behind.
  for (const nic of unused)
    sheet.change({
      field: portField(nic.id),
      from: 'unused',
      impact: TIDYING,
      steps: [...releasing(nic), ...nicDeletion(survey, nic)],
    });
  for (const publicIp of surplus.filter(({ networkInterface }) => !networkInterface)) {
    const field = entryField('networkInterfaces', publicIp.ip);
    sheet.change({ field, from: 'unused', impact: TIDYING, steps: [publicIpDeletion(publicIp)] });
  }
}
