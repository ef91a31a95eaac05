/** Compares the interfaces, security groups and public addresses of a VM that exists. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../shared/actions.ts';
import { found } from '../../shared/names.ts';
import { HOT_PLUG_STATES } from '../actions/action.ts';
import { attachPort, deletePort, detachPort, madePort, providePort, updatePort } from '../actions/ports.ts';
import { hasGroups, type Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';
import { isOwn } from '../survey.ts';
import {
  checkGroupsApply,
  checkNic,
  fits,
  fixedIpsOf,
  isUnresolved,
  neededGroups,
  readdressed,
  takesGroups,
  type Matching,
} from './nics.ts';
import { moving, PublicIps, publicIpField, publicIpOn } from './public-ips.ts';
import type { Comparing } from './worksheet.ts';

const addressesOn = ({ fixed_ips }: Port) => fixed_ips.map(({ ip_address }) => ip_address).join(', ');

export function compareNetwork(sheet: Comparing, matching: Matching): void {
  const publicIps = new PublicIps(sheet, matching);
  const groups = neededGroups(sheet);
  for (const [nic, port] of matching.former) removeNic(sheet, nic, port, publicIps);
  for (const [index, nic] of sheet.survey.target.nics.entries()) {
    const port = matching.wanted.get(nic);
    if (port) sheet.pins[nic.field] = port.id;
    if (port?.device_id === sheet.survey.server.id) compareNic(sheet, nic, port, publicIps);
    else addNic(sheet, nic, port, { key: String(index), groups, publicIps });
  }
  if (groups) compareGroups(sheet, matching, groups);
  compareMode(sheet, matching);
}

function removeNic(sheet: Comparing, nic: NicTarget, port: Port, publicIps: PublicIps): void {
  const { survey } = sheet;
  const { id } = port;
  const address = publicIpOn(survey, port);
  const steps = [
    detachPort.step({ id }, { summary: `detach the port ${id}`, allowedIn: HOT_PLUG_STATES }),
    ...(address && sheet.isRemoved(publicIpField(nic)) && !publicIps.isAssigned(address)
      ? [publicIps.takeAway(address)]
      : []),
    ...(isOwn(survey, port) && !nic.given
      ? [deletePort.step({ id }, { summary: `delete the port ${id}` })]
      : []),
  ];
  sheet.change({ field: nic.field, from: addressesOn(port), impact: 'Restart', steps });
}

/** We make the port ourselves: Nova would give its own only the default security group. */
function addNic(
  sheet: Comparing,
  nic: NicTarget,
  port: Port | undefined,
  { key, groups, publicIps }: { key: string; groups: string[] | undefined; publicIps: PublicIps },
): void {
  const { field } = nic;
  checkNic(sheet, nic, port);
  const network = found(nic.network);
  const ref: Ref = port ? { id: port.id } : madePort(key);
  const steps: Step[] = [];
  if (!port) {
    const args = {
      key,
      networkId: network?.id ?? '',
      fixedIps: fixedIpsOf(nic),
      groups: takesGroups(network) ? groups : undefined,
    };
    steps.push(
      providePort.step(args, { summary: `create a port on ${network?.name ?? 'the network'}`, once: true }),
    );
    sheet.demand({ field, ports: 1 });
  } else if (groups && takesGroups(port) && !hasGroups(port, groups)) {
    steps.push(
      updatePort.step({ port: ref, groups }, { summary: `set the security groups of the port ${port.id}` }),
    );
  }
  steps.push(attachPort.step({ port: ref }, { summary: 'attach the interface', allowedIn: HOT_PLUG_STATES }));
  if (nic.spec.publicIP) steps.push(...publicIps.give(nic, ref, port));
  sheet.change({ field, to: port?.id ?? 'a new port', impact: 'Live', steps });
}

function compareNic(sheet: Comparing, nic: NicTarget, port: Port, publicIps: PublicIps): void {
  const { survey, intent } = sheet;
  const ref = { id: port.id };
  const present = publicIpOn(survey, port);

  if (!isUnresolved(nic) && !fits(nic, port)) {
    checkNic(sheet, nic, port);
    const change = updatePort.step(
      { port: ref, fixedIps: readdressed(nic, port) },
      { summary: `change the address of the port ${port.id}` },
    );
    // A floating address is tied to the fixed one.
    const steps = present ? [moving(present), change, moving(present, ref)] : [change];
    const to = [nic.spec.ipv4, nic.spec.ipv6].filter(Boolean).join(', ') || nic.spec.subnet;
    sheet.change({ field: nic.field, from: addressesOn(port), to, impact: 'Restart', steps });
  }

  const from = present?.floating_ip_address;
  if (nic.spec.publicIP) {
    const address = publicIps.addressOf(nic);
    if (present && present.id === address?.id) return;
    const to = address?.floating_ip_address ?? nic.spec.publicIP.address ?? 'a new address';
    sheet.change({
      field: publicIpField(nic),
      from,
      to,
      impact: 'Live',
      steps: publicIps.give(nic, ref, port),
    });
    return;
  }
  // The interface may have had another path before this edit.
  const predecessors = survey.target.formerNics.filter(({ field }) => intent.pins[field] === port.id);
  const field = [nic, ...predecessors].map(publicIpField).find((each) => sheet.isRemoved(each));
  if (present && field !== undefined && !publicIps.isAssigned(present)) {
    sheet.change({ field, from, impact: 'Live', steps: [publicIps.takeAway(present)] });
  }
}

function compareGroups(sheet: Comparing, { wanted, others }: Matching, groups: string[]): void {
  const { server, target, groups: known } = sheet.survey;
  const governed =
    target.nics.length > 0 ? [...wanted.values()].filter((port) => port.device_id === server.id) : others;
  checkGroupsApply(sheet, governed);
  const wrong = governed.filter((port) => takesGroups(port) && !hasGroups(port, groups));
  if (!wrong[0]) return;

  const named = (ids: string[] = []) =>
    ids
      .map((id) => known.find((group) => group.id === id)?.name ?? id)
      .sort()
      .join(', ') || 'none';
  const steps = wrong.map(({ id }) =>
    updatePort.step({ port: { id }, groups }, { summary: `set the security groups of the port ${id}` }),
  );
  sheet.change({
    field: 'securityGroups',
    from: named(wrong[0].security_groups),
    to: named(groups),
    impact: 'Live',
    steps,
  });
}

function compareMode(sheet: Comparing, { others }: Matching): void {
  const field = 'openstack.networkMode';
  const mode = sheet.intent.spec.openstack?.networkMode;
  if (mode === undefined || !sheet.isEdited(field)) return;
  // Only the call that makes a server lets Nova choose the network.
  if (mode === 'auto' && others.length === 0) sheet.replace(sheet.edit(field));
  if (mode === 'none' && others.length > 0) {
    const steps = others.map(({ id }) =>
      detachPort.step({ id }, { summary: `detach the port ${id}`, allowedIn: HOT_PLUG_STATES }),
    );
    sheet.change({ ...sheet.edit(field), impact: 'Restart', steps });
  }
}
