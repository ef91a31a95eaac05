/** Interfaces and security groups. Drover makes each NIC by a call of its own, so that it is marked from the start. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import { entryField } from '../../../plan/fields.ts';
import { areSameGroups, compareGroups, neededGroups } from '../../shared/network.ts';
import { AWAKE } from '../actions/action.ts';
import { attachNic, createNic, detachNic, setGroups } from '../actions/network.ts';
import { partDeletion } from '../actions/parts.ts';
import { otherServerOf, type Dependents } from '../dependents.ts';
import { IMPACTS } from '../impacts.ts';
import type { Diff, VmDiff } from '../observe.ts';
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

const {
  'to add': ADDING,
  'to remove or move': REMOVING,
  'to tidy up after one': TIDYING,
} = IMPACTS['networkInterfaces[]'];

export interface Provided extends Place {
  steps: Step[];
}

export const portField = (id: string) => entryField('networkInterfaces', `port=${id}`);

export function regrouping(diff: Diff, ref: Ref, nic: Nic, groups: string[] | undefined): Step[] {
  if (!groups || areSameGroups(groups, nic.securityGroups)) return [];
  if (nic.nicSecurity === false)
    diff.unsupported('securityGroups', `the NIC ${nic.id} has nicSecurity off, and so takes no groups.`);
  return [
    setGroups.step({ nic: ref, networkId: nic.networkId, groups }, { summary: 'set the security groups' }),
  ];
}

/** Someone else's address is taken off first, since deleting a NIC might delete it too. */
export function nicDeletion(dependents: Dependents, { id }: Nic): Step[] {
  const publicIp = publicIpOn(dependents, id);
  const isOthers = publicIp && !ownPublicIps(dependents, [id]).includes(publicIp);
  return [...(isOthers ? unbinding(publicIp) : []), partDeletion('nics', { id })];
}

function givenPort(diff: Diff, { field }: Entry, all: Entry[]): Nic | undefined {
  const { observed } = diff;
  const port = diff.need(field, observed.ports.get(field));
  if (!port) return undefined;
  const otherServer = otherServerOf(observed, port.device);
  const twin = all.find((other) => other.field !== field && other.target === port.id);
  if (otherServer !== undefined)
    diff.obstruct(field, 'InUse', `the NIC ${port.id} is on the VM ${otherServer}. Detach it there.`);
  if (twin) diff.obstruct(field, 'InUse', `spec.${twin.field} has the same NIC. Remove one of them.`);
  return port;
}

/** Gets the entry's NIC ready, or makes one. */
export function provide(diff: Diff, entry: Entry, all: Entry[], groups: string[] | undefined): Provided {
  const { observed } = diff;
  const { field, spec, target } = entry;
  const { publicIP, ipv4, ipv6 } = spec;
  if (target !== undefined) diff.pins[field] = target;
  diff.need(field, observed.networks.get(field));
  const port = givenPort(diff, entry, all);
  const nic = port ?? entry.nic;
  if (nic) {
    const ref = { id: nic.id };
    const handover = port ? unmarking(observed, 'nics', port) : [];
    return {
      field,
      publicIP,
      ref,
      nicId: nic.id,
      steps: [...handover, ...regrouping(diff, ref, nic, groups)],
    };
  }
  // STACKIT takes an IPv6 address in lower case only.
  const wanted = { name: partName(diff, 'nic'), ipv4, ipv6: ipv6?.toLowerCase(), securityGroups: groups };
  const step = createNic.step(
    { field, networkId: target ?? '', nic: wanted },
    { summary: 'create a NIC', once: true },
  );
  return { field, publicIP, ref: { made: field }, nicId: undefined, steps: [step] };
}

function compareNicGroups(diff: VmDiff, { wanted, others }: Matching, groups: string[]): void {
  const listed = wanted.flatMap(({ nic }) => (nic && nicOn(diff.observed.vm, nic.id) ? [nic] : []));
  const stepsFor = (nic: Nic) => regrouping(diff, { id: nic.id }, nic, groups);
  compareGroups(
    diff,
    wanted.length > 0 ? listed : others,
    { wanted: groups },
    (nic) => nic.securityGroups,
    stepsFor,
  );
}

/** New NICs are attached before old ones are detached, so that the server is never without one. */
export function compareNetwork(diff: VmDiff, matching: Matching): void {
  const { observed } = diff;
  const { wanted, former, unused } = matching;
  const isAttached = (nicId: string | undefined) => nicOn(observed.vm, nicId) !== undefined;
  // No NIC joins the VM with other groups than the spec's.
  const missing = wanted.filter(({ nic }) => !isAttached(nic?.id)).map(({ field }) => field);
  const groups = diff.serving(missing, () => neededGroups(diff, observed.securityGroups));
  if (groups) compareNicGroups(diff, matching, groups);

  const places = wanted.map((entry) =>
    provide(diff, entry, wanted, isAttached(entry.nic?.id) ? undefined : groups),
  );
  const leaving = [...former.map(({ nic }) => nic.id), ...unused.map(({ id }) => id)];
  const { moves, surplus } = assignPublicIps(diff, places, leaving);
  for (const [index, { field, ref, nicId, steps }] of places.entries()) {
    const move = moves[index];
    if (isAttached(nicId)) {
      if (steps.length > 0) diff.change({ field, to: nicId, impact: TIDYING, steps });
      if (move?.steps.length) diff.change({ ...move, impact: IMPACTS['networkInterfaces[].publicIP'] });
    } else {
      const attach = attachNic.step({ nic: ref }, { summary: 'attach the NIC', allowedIn: AWAKE });
      diff.change({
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
    const deletion = isOwnNic(observed, nic) ? nicDeletion(observed, nic) : [];
    diff.change({ field, from: nic.id, impact: REMOVING, steps: [detach, ...releasing(nic), ...deletion] });
  }
  // An operation that was cut short can leave these behind.
  for (const nic of unused)
    diff.change({
      field: portField(nic.id),
      from: 'unused',
      impact: TIDYING,
      steps: [...releasing(nic), ...nicDeletion(observed, nic)],
    });
  for (const publicIp of surplus.filter(({ networkInterface }) => !networkInterface)) {
    const field = entryField('networkInterfaces', publicIp.ip);
    diff.change({ field, from: 'unused', impact: TIDYING, steps: [publicIpDeletion(publicIp)] });
  }
}
