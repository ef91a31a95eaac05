/** A port that a new VM takes over. If Nova made it for the VM being replaced, it goes with that VM, and a copy is made. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import { madePort, providePort, tryPort } from '../actions/ports.ts';
import { outlivesServer, type Observed } from '../observe.ts';
import { isSelfAssigned, type Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';
import type { Diff } from './diff.ts';
import { addressesOf, needsReaddressing } from './fixed-ips.ts';
import { takesGroups } from './nics.ts';
import { addressesOn } from './ports.ts';

const networkOf = ({ networks }: Observed, port: Port) => networks.find(({ id }) => id === port.network_id);

/** Neutron's policy leaves a port's addresses, MAC address and security to the network's owner. Some clouds relax it. */
export const isOnOwnNetwork = (observed: Observed, port: Port) =>
  networkOf(observed, port)?.tenant_id === observed.projectId;

/** Those that a new port would not have by itself. */
function securitySettings(observed: Observed, port: Port): object {
  const { port_security_enabled, allowed_address_pairs } = port;
  return {
    ...(takesGroups(port) !== takesGroups(networkOf(observed, port)) && { port_security_enabled }),
    ...(allowed_address_pairs?.length && { allowed_address_pairs }),
  };
}

function copyOf(observed: Observed, key: string, port: Port) {
  const { mac_address, extra_dhcp_opts, qos_policy_id } = port;
  return {
    key,
    reuse: port.id,
    formerServer: port.device_id,
    networkId: port.network_id,
    fixedIps: port.fixed_ips.map((held) =>
      isSelfAssigned(held.ip_address) ? { subnet_id: held.subnet_id } : held,
    ),
    groups: takesGroups(port) ? port.security_groups : undefined,
    settings: {
      ...securitySettings(observed, port),
      ...(isOnOwnNetwork(observed, port) && { mac_address }),
      ...(extra_dhcp_opts?.length && { extra_dhcp_opts }),
      qos_policy_id,
    },
  };
}

function checkHasAddress(diff: Diff, port: Port, nic: NicTarget | undefined): void {
  const needsNone = port.ip_allocation === 'deferred' || port.ip_allocation === 'none';
  if (port.fixed_ips.length > 0 || needsNone || (nic && needsReaddressing(nic, port))) return;
  const message = `the port ${port.id} has no address, and Nova makes no VM with it. Give it one, or do without it.`;
  diff.unsupported(nic?.field ?? 'networkInterfaces', message);
}

/** `nic` is unset for a port that the spec does not list. */
export function keeping(diff: Diff, key: string, port: Port, nic?: NicTarget): { ref: Ref; steps: Step[] } {
  const { observed } = diff;
  checkHasAddress(diff, port, nic);
  if (port.device_id !== observed.server?.id) return { ref: { id: port.id }, steps: [] };

  const ref = madePort(key);
  const copy = copyOf(observed, key, port);
  const step = providePort.step(copy, { summary: `keep the port ${port.id}, or its addresses`, once: true });
  if (isOnOwnNetwork(observed, port)) return { ref, steps: [step] };

  const survives = outlivesServer(observed, port);
  const namesAddress = nic !== undefined && addressesOf(nic).length > 0;
  const needsPermission = survives
    ? namesAddress && needsReaddressing(nic, port)
    : namesAddress || Object.keys(securitySettings(observed, port)).length > 0;
  if (needsPermission) {
    const trial = tryPort.step(copy, { summary: `check that the port ${port.id} can be made again` });
    diff.independent.add(trial);
    return { ref, steps: [trial, step] };
  }
  if (survives) return { ref, steps: [step] };

  diff.warnings.push(
    `The new VM may not get ${addressesOn(port)} again, since that network is another project's.`,
  );
  const fixedIps = port.fixed_ips.map(({ subnet_id }) => ({ subnet_id }));
  const fallback = providePort.step(
    { ...copy, fixedIps },
    { summary: `create a port in place of ${port.id}`, once: true },
  );
  return { ref, steps: [{ ...step, optional: true, handsOn: true }, fallback] };
}
