/** Compares the interfaces, security groups and public addresses of a VM that exists. */
import type { Step } from '../../../api/operation.ts';
import { areSameGroups, compareGroups, neededGroups } from '../../shared/network.ts';
import { HOT_PLUG_STATES } from '../actions/action.ts';
import { attachPort, updatePort } from '../actions/ports.ts';
import { IMPACTS } from '../impacts.ts';
import { type Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';
import type { VmDiff } from './diff.ts';
import { needsReaddressing, readdressed } from './fixed-ips.ts';
import { checkGroupsApply, checkNic, takesGroups, type Matching } from './nics.ts';
import { addressesOn, detaching, Wiring } from './ports.ts';
import { moving, publicIpField, publicIpOn } from './public-ips.ts';

export function compareNetwork(diff: VmDiff, matching: Matching): void {
  const wiring = new Wiring(diff, matching);
  for (const leftover of wiring.leftovers()) diff.change({ ...leftover, impact: 'Live' });
  const additions: Step[] = [];
  for (const nic of diff.observed.target.nics) {
    const { field } = nic;
    const port = matching.wanted.get(nic);
    if (port) diff.pins[field] = port.id;
    if (port?.device_id === diff.observed.server.id) {
      compareAddresses(wiring, nic, port);
      comparePublicIp(wiring, nic, port);
    } else {
      const steps = diff.serving([field], () => addition(wiring, nic, port));
      diff.change({
        field,
        to: port?.id ?? 'a new port',
        impact: IMPACTS['networkInterfaces[]']['to add'],
        steps,
      });
      if (diff.isEdited(field) && diff.isCompared(field)) additions.push(...steps);
    }
  }
  for (const [nic, port] of matching.former) {
    // An interface goes only once those that the same edit adds are there, so a refusal leaves the VM connected.
    const steps = [...additions, detaching(port), ...wiring.dispose(nic, port)];
    diff.change({
      field: nic.field,
      from: addressesOn(port),
      impact: IMPACTS['networkInterfaces[]']['to remove or readdress'],
      steps,
    });
  }
  if (wiring.groups) comparePortGroups(diff, matching, wiring.groups);
  compareMode(wiring);
}

function grouping({ id }: Port, groups: string[]): Step {
  return updatePort.step({ port: { id }, groups }, { summary: `set the security groups of the port ${id}` });
}

/** We make the port ourselves: Nova would give its own only the default security group. */
function addition(wiring: Wiring, nic: NicTarget, port: Port | undefined): Step[] {
  const { diff, publicIps } = wiring;
  const groups = neededGroups(diff, diff.observed.target.groups);
  checkNic(diff, nic, port);
  if (!port) diff.demand({ field: nic.field, ports: 1 });
  const { ref, steps } = port
    ? { ref: { id: port.id }, steps: wiring.handOver(nic, port) }
    : wiring.make(nic);
  if (port && groups && takesGroups(port) && !areSameGroups(port.security_groups, groups))
    steps.push(grouping(port, groups));
  if (port && nic.spec.publicIP) steps.push(...publicIps.give(nic, ref, port));
  const summary = `attach ${nic.field}`;
  return [...steps, attachPort.step({ port: ref }, { summary, allowedIn: HOT_PLUG_STATES })];
}

function compareAddresses(wiring: Wiring, nic: NicTarget, port: Port): void {
  const { diff, publicIps } = wiring;
  const { field } = nic;
  const handOver = wiring.handOver(nic, port);
  if (handOver.length > 0) diff.change({ field, to: port.id, impact: 'Live', steps: handOver });
  if (!needsReaddressing(nic, port)) return;

  checkNic(diff, nic, port);
  const ref = { id: port.id };
  const change = updatePort.step(
    { port: ref, fixedIps: readdressed(diff.observed, nic, port) },
    { summary: `change the address of the port ${port.id}` },
  );
  // A floating address is tied to the fixed one.
  const tied = publicIps.tiedTo(nic, port);
  const stays = nic.spec.publicIP ? publicIps.isInPlace(nic, port) : !wiring.droppedPublicIp(nic, port);
  const returning = tied.filter((address) => stays || address !== publicIpOn(diff.observed, port));
  const steps = [
    ...tied.map((address) => moving(address)),
    change,
    ...returning.map((address) => publicIps.rebind(address, ref, port, nic)),
  ];
  const to = [nic.spec.ipv4, nic.spec.ipv6].filter(Boolean).join(', ') || nic.spec.subnet;
  diff.change({
    field,
    from: addressesOn(port),
    to,
    impact: IMPACTS['networkInterfaces[]']['to remove or readdress'],
    steps,
  });
}

function comparePublicIp(wiring: Wiring, nic: NicTarget, port: Port): void {
  const { diff, publicIps } = wiring;
  const from = publicIpOn(diff.observed, port)?.floating_ip_address;
  if (nic.spec.publicIP) {
    const steps = publicIps.isInPlace(nic, port)
      ? publicIps.handOver(nic)
      : publicIps.give(nic, { id: port.id }, port);
    const change = { field: publicIpField(nic), from, to: publicIps.textOf(nic), steps };
    if (steps.length > 0) diff.change({ ...change, impact: IMPACTS['networkInterfaces[].publicIP'] });
    return;
  }
  const field = wiring.droppedPublicIp(nic, port);
  const address = publicIps.unassignedOn(port);
  if (address && field !== undefined) {
    diff.change({
      field,
      from,
      impact: IMPACTS['networkInterfaces[].publicIP'],
      steps: [publicIps.takeAway(address)],
    });
  }
}

function comparePortGroups(diff: VmDiff, { wanted, others }: Matching, groups: string[]): void {
  const { server, target, groups: known } = diff.observed;
  const governed =
    target.nics.length > 0 ? [...wanted.values()].filter((port) => port.device_id === server.id) : others;
  checkGroupsApply(diff, governed);
  const stepFor = (port: Port) => grouping(port, groups);
  compareGroups(
    diff,
    governed.filter(takesGroups),
    { wanted: groups, known },
    (port) => port.security_groups,
    stepFor,
  );
}

function compareMode(wiring: Wiring<VmDiff>): void {
  const { diff } = wiring;
  const { others } = wiring.matching;
  const field = 'openstack.networkMode';
  const mode = diff.intent.spec.openstack?.networkMode;
  if (mode === undefined || !diff.isEdited(field)) return;
  // Only the call that makes a server lets Nova choose the network.
  if (mode === 'auto' && others.length === 0) diff.replace(diff.edit(field));
  if (mode === 'none' && others.length > 0) {
    const steps = others.flatMap((port) => [detaching(port), ...wiring.dispose(undefined, port)]);
    diff.change({ ...diff.edit(field), impact: IMPACTS['openstack.networkMode']['to none'], steps });
  }
}
