/** The ports and public addresses of a new VM. They are ready before it is made, so that it boots with them. */
import type { Step } from '../../../api/operation.ts';
import { found } from '../../shared/names.ts';
import type { CreateArgs } from '../actions/build.ts';
import { deletePort, madePort, providePort, updatePort } from '../actions/ports.ts';
import type { Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';
import { isOwn } from '../survey.ts';
import {
  checkGroupsApply,
  checkNic,
  fits,
  fixedIpsOf,
  isUnresolved,
  matchNics,
  neededGroups,
  readdressed,
  takesGroups,
} from './nics.ts';
import { moving, PublicIps, publicIpField, publicIpOn } from './public-ips.ts';
import type { Worksheet } from './worksheet.ts';

export interface NetworkPlan {
  steps: Step[];
  networks: CreateArgs['networks'];
  /** For the ports that Nova makes. */
  groups: string[] | undefined;
}

/** Keeps a port of the VM being replaced, with its addresses. */
function keeping(key: string, port: Port): Step {
  const args = {
    key,
    reuse: port.id,
    networkId: port.network_id,
    fixedIps: port.fixed_ips,
    groups: takesGroups(port) ? port.security_groups : undefined,
  };
  return providePort.step(args, { summary: `keep the port ${port.id}, or its addresses`, once: true });
}

/** Nova's own port saves a call, but it takes no subnet, cannot be kept, and always gets some security group. */
function leavesPortToNova(nic: NicTarget, groups: string[] | undefined): boolean {
  return (
    fixedIpsOf(nic).length === 0 &&
    !nic.spec.publicIP &&
    groups?.length !== 0 &&
    takesGroups(found(nic.network))
  );
}

export function planNetwork(sheet: Worksheet): NetworkPlan {
  const { survey } = sheet;
  const { server, target, intent } = survey;
  const matching = matchNics(survey);
  const publicIps = new PublicIps(sheet, matching);
  const groups = neededGroups(sheet);
  const steps: Step[] = [];
  const networks: Extract<CreateArgs['networks'], unknown[]> = [];
  checkGroupsApply(
    sheet,
    target.nics.map((nic) => matching.wanted.get(nic) ?? found(nic.network)),
  );

  for (const [nic, port] of matching.former) {
    const address = publicIpOn(survey, port);
    if (address && sheet.isRemoved(publicIpField(nic)) && !publicIps.isAssigned(address))
      steps.push(publicIps.takeAway(address));
    if (isOwn(survey, port) && !nic.given) {
      steps.push(
        deletePort.step({ id: port.id, formerServer: server?.id }, { summary: `delete the port ${port.id}` }),
      );
    }
  }

  for (const [index, nic] of target.nics.entries()) {
    const key = String(index);
    const port = matching.wanted.get(nic);
    const network = found(nic.network);
    if (!port || !isUnresolved(nic)) checkNic(sheet, nic, port);
    if (!port) sheet.demand({ field: nic.field, ports: 1 });
    if (!port && leavesPortToNova(nic, groups)) {
      networks.push({ uuid: network?.id ?? '' });
      continue;
    }

    const isInherited = port !== undefined && port.device_id === server?.id;
    const ref = port && !isInherited ? { id: port.id } : madePort(key);
    const address = publicIpOn(survey, port);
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
    } else {
      const fixedIps = isUnresolved(nic) || fits(nic, port) ? undefined : readdressed(nic, port);
      const update = { port: ref, fixedIps, groups: takesGroups(port) ? groups : undefined };
      if (isInherited) steps.push(keeping(key, port));
      if (fixedIps && address) steps.push(moving(address));
      if (fixedIps ?? update.groups)
        steps.push(updatePort.step(update, { summary: `bring the port ${port.id} up to date` }));
    }
    if (nic.spec.publicIP) steps.push(...publicIps.give(nic, ref, port));
    else if (address && !publicIps.isAssigned(address)) {
      steps.push(sheet.isRemoved(publicIpField(nic)) ? publicIps.takeAway(address) : moving(address, ref));
    }
    networks.push({ port: ref });
  }

  const mode = intent.spec.openstack?.networkMode;
  for (const [index, port] of mode === 'none' ? [] : matching.others.entries()) {
    const key = `other-${index}`;
    const address = publicIpOn(survey, port);
    steps.push(
      keeping(key, port),
      ...(address && !publicIps.isAssigned(address) ? [moving(address, madePort(key))] : []),
    );
    networks.push({ port: madePort(key) });
  }

  const fallback = sheet.has('networkModes') ? (mode ?? 'auto') : undefined;
  const novaMakesPorts =
    networks.length === 0 ? mode !== 'none' : networks.some((network) => 'uuid' in network);
  return {
    steps,
    networks: networks.length > 0 ? networks : fallback,
    groups: novaMakesPorts && groups?.length ? groups : undefined,
  };
}
