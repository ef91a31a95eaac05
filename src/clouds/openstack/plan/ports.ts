/** The steps for ports that a new VM and one that runs have in common. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import type { Difference } from '../../../plan/diff.ts';
import { entryField } from '../../../plan/fields.ts';
import { found } from '../../../plan/lookup.ts';
import { neededGroups } from '../../shared/network.ts';
import { HOT_PLUG_STATES } from '../actions/action.ts';
import { deletePort, detachPort, madePort, providePort, updatePort } from '../actions/ports.ts';
import { isIdle, isOwn, type Dependents } from '../observe.ts';
import type { Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';
import type { Diff } from './diff.ts';
import { fixedIpsOf, isUnresolved } from './fixed-ips.ts';
import { checkRepeats, matchNics, takesGroups, type Matching } from './nics.ts';
import { PublicIps, publicIpField, releasing } from './public-ips.ts';

export const addressesOn = ({ fixed_ips }: Port) => fixed_ips.map(({ ip_address }) => ip_address).join(', ');

export function detaching({ id }: Port): Step {
  return detachPort.step({ id }, { summary: `detach the port ${id}`, allowedIn: HOT_PLUG_STATES });
}

export function deleting({ id, device_id }: Port): Step {
  return deletePort.step({ id, formerServer: device_id }, { summary: `delete the port ${id}` });
}

/** A port that the spec names is the user's, even if we once made it. */
export function isDeletable(dependents: Dependents, port: Port): boolean {
  const isNamed = dependents.intent.spec.networkInterfaces?.some((nic) =>
    [port.id, port.name].some((text) => text === nic.port),
  );
  return isOwn(dependents, port) && isIdle(dependents, port) && !isNamed;
}

/** What is settled about a VM's network before its interfaces are gone through. */
export class Wiring<D extends Diff = Diff> {
  readonly diff: D;
  readonly matching: Matching;
  readonly publicIps: PublicIps;
  /** The ids, if the spec has security groups and all of them exist. */
  readonly groups: string[] | undefined;

  constructor(diff: D, matching = matchNics(diff.observed)) {
    this.diff = diff;
    this.matching = matching;
    this.publicIps = new PublicIps(diff, matching);
    this.groups = neededGroups(diff, diff.observed.target.groups);
    checkRepeats(diff);
  }

  keyOf(nic: NicTarget): string {
    return String(this.diff.observed.target.nics.indexOf(nic));
  }

  /** Makes the interface's port, with its security groups and its public address. */
  make(nic: NicTarget): { ref: Ref; steps: Step[] } {
    const key = this.keyOf(nic);
    const ref = madePort(key);
    const network = found(nic.network);
    const args = {
      key,
      networkId: network?.id ?? '',
      fixedIps: fixedIpsOf(nic),
      groups: takesGroups(network) ? this.groups : undefined,
    };
    const steps = [
      providePort.step(args, { summary: `create a port for ${nic.field}`, once: true }),
      ...(nic.spec.publicIP ? this.publicIps.give(nic, ref, undefined) : []),
    ];
    return { ref, steps };
  }

  /** Drops our claim on a port that the spec has come to name, so that no later deletion takes it. */
  handOver(nic: NicTarget, port: Port): Step[] {
    if (!nic.given || !isOwn(this.diff.observed, port)) return [];
    const summary = `take Drover's marker off the port ${port.id}`;
    return [updatePort.step({ port: { id: port.id }, description: '' }, { summary })];
  }

  /** The field by which the spec asked for the port's public address, if it no longer does. */
  droppedPublicIp(nic: NicTarget, port: Port): string | undefined {
    const { observed, intent } = this.diff;
    // The interface may have had another path before this edit.
    const predecessors = [...observed.target.nics, ...observed.target.formerNics].filter(
      ({ field }) => intent.pins[field] === port.id,
    );
    return [nic, ...predecessors].map(publicIpField).find((field) => this.diff.isRemoved(field));
  }

  /** Gives back what an interface that has left the spec had from us, once it is off the VM. */
  dispose(nic: NicTarget | undefined, port: Port): Step[] {
    const { observed } = this.diff;
    const address = this.publicIps.unassignedOn(port);
    const isOurDoing = address && (isOwn(observed, address) || (nic && this.droppedPublicIp(nic, port)));
    return [
      ...(isOurDoing ? [this.publicIps.takeAway(address)] : []),
      ...(isDeletable(observed, port) && !nic?.given ? [deleting(port)] : []),
    ];
  }

  /** Ports and addresses of ours that nothing needs, as after an edit that failed and was reverted. */
  leftovers(needed: Port[] = []): (Difference & { steps: Step[] })[] {
    const { observed } = this.diff;
    if (observed.target.nics.some(isUnresolved)) return [];
    const neededIds = [...this.matching.wanted.values(), ...needed].map(({ id }) => id);
    const ports = observed.ports.filter(
      (port) => port.device_id === '' && isDeletable(observed, port) && !neededIds.includes(port.id),
    );
    return [
      ...ports.map((port) => ({
        field: entryField('networkInterfaces', `unused port ${port.id}`),
        from: addressesOn(port),
        steps: this.dispose(undefined, port),
      })),
      ...this.publicIps.spare().map((address) => ({
        field: entryField('networkInterfaces', `unused address ${address.floating_ip_address}`),
        from: address.floating_ip_address,
        steps: [releasing(address)],
      })),
    ];
  }
}
