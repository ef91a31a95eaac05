/** Hands out floating addresses. One of ours moves to another port before a new one is allocated, so that it is kept. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import { isEdited } from '../../../plan/fields.ts';
import { found } from '../../../plan/lookup.ts';
import {
  allocateFloatingIp,
  markFloatingIp,
  moveFloatingIp,
  releaseFloatingIp,
} from '../actions/public-ips.ts';
import { attachedPorts, isOwn, type Dependents } from '../observe.ts';
import type { FloatingIp, Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';
import type { Diff } from './diff.ts';

export const publicIpField = ({ field }: Pick<NicTarget, 'field'>) => `${field}.publicIP`;

export const publicIpOn = ({ floatingIps }: Dependents, port: Port | undefined) =>
  port && floatingIps.find((address) => address.port_id === port.id);

/** An address that the spec names is the user's, even if we once allocated it. */
export function isReleasable(dependents: Dependents, address: FloatingIp): boolean {
  const isNamed = dependents.intent.spec.networkInterfaces?.some(
    (nic) => nic.publicIP?.address === address.floating_ip_address,
  );
  const isElsewhere = address.port_id !== null && !dependents.ports.some(({ id }) => id === address.port_id);
  return isOwn(dependents, address) && !isNamed && !isElsewhere;
}

export function releasing({ id, floating_ip_address, port_id }: FloatingIp): Step {
  return releaseFloatingIp.step(
    { id, formerPort: port_id ?? undefined },
    { summary: `release the address ${floating_ip_address}` },
  );
}

export function moving({ id, floating_ip_address }: FloatingIp, port?: Ref): Step {
  return moveFloatingIp.step(
    { id, port },
    { summary: `${port ? 'attach' : 'detach'} the address ${floating_ip_address}` },
  );
}

export function suits({ intent }: Dependents, nic: NicTarget, address: FloatingIp): boolean {
  const { publicIP = {} } = nic.spec;
  if (publicIP.address !== undefined) return publicIP.address === address.floating_ip_address;
  if (publicIP.pool === undefined) return true;
  // A pool that has been renamed since leaves the interface with the address that it has.
  const pool = found(nic.pool);
  return pool ? pool.id === address.floating_network_id : !isEdited(intent, publicIpField(nic));
}

export class PublicIps {
  readonly #diff: Diff;
  /** The address that each interface is to have, where one exists already. */
  readonly #assigned = new Map<NicTarget, FloatingIp>();

  constructor(diff: Diff, { wanted, former }: Record<'wanted' | 'former', Map<NicTarget, Port>>) {
    this.#diff = diff;
    const { observed } = diff;
    const asking = observed.target.nics.filter(({ spec }) => spec.publicIP);
    for (const nic of asking) {
      const named = found(nic.address);
      if (named) this.#assigned.set(nic, named);
    }
    // An address that nobody names stays on its port if it can.
    const claim = (isCandidate: (nic: NicTarget, address: FloatingIp) => boolean) => {
      for (const nic of asking.filter((each) => !this.#assigned.has(each))) {
        const address = observed.floatingIps.find(
          (each) => !this.#isAssigned(each) && suits(observed, nic, each) && isCandidate(nic, each),
        );
        if (address) this.#assigned.set(nic, address);
      }
    };
    const isOn = (address: FloatingIp, ports: Iterable<Port>) =>
      [...ports].some(({ id }) => id === address.port_id);
    const staying = attachedPorts(observed).filter(
      (port) => ![...wanted.values(), ...former.values()].includes(port),
    );
    claim((nic, address) => address.port_id === wanted.get(nic)?.id);
    claim((_nic, address) => isReleasable(observed, address) && !isOn(address, staying));
  }

  /** Whether the port has the address that the interface asks for. */
  isInPlace(nic: NicTarget, port: Port): boolean {
    return this.#assigned.get(nic)?.port_id === port.id;
  }

  textOf(nic: NicTarget): string {
    return this.#assigned.get(nic)?.floating_ip_address ?? nic.spec.publicIP?.address ?? 'a new address';
  }

  /** The address on the port, unless an interface is to have it. */
  unassignedOn(port: Port | undefined): FloatingIp | undefined {
    const address = publicIpOn(this.#diff.observed, port);
    return address && !this.#isAssigned(address) ? address : undefined;
  }

  /** Addresses of ours that are on no port, and that no interface needs. */
  spare(): FloatingIp[] {
    const { observed } = this.#diff;
    return observed.floatingIps.filter(
      (address) => address.port_id === null && isReleasable(observed, address) && !this.#isAssigned(address),
    );
  }

  /** Drops our claim on an address that the spec has come to name, so that no later deletion releases it. */
  handOver(nic: NicTarget): Step[] {
    const address = found(nic.address);
    if (!address || !isOwn(this.#diff.observed, address)) return [];
    const summary = `take Drover's marker off the address ${address.floating_ip_address}`;
    return [markFloatingIp.step({ id: address.id, description: '' }, { summary })];
  }

  /** Puts the interface's address on its port. `existing` is that port, if it has been made. */
  give(nic: NicTarget, port: Ref, existing: Port | undefined): Step[] {
    const diff = this.#diff;
    const field = publicIpField(nic);
    const address = this.#assigned.get(nic) ?? diff.need(field, nic.address);
    const present = publicIpOn(diff.observed, existing);
    const clearing =
      present && present.id !== address?.id
        ? [this.#isAssigned(present) ? moving(present) : this.takeAway(present)]
        : [];
    if (address) {
      const holder = address.port_id;
      if (
        holder !== null &&
        holder !== existing?.id &&
        !diff.observed.ports.some(({ id }) => id === holder)
      ) {
        diff.obstruct(
          field,
          'InUse',
          `${address.floating_ip_address} is on the port ${holder}. Take it off there, or use another.`,
        );
      }
      const summary = `attach the address ${address.floating_ip_address} to ${nic.field}`;
      return [...this.handOver(nic), ...clearing, { ...moving(address, port), summary }];
    }
    const pool = diff.need(field, nic.pool);
    if (!pool) return [];
    const isFreed = present && !this.#isAssigned(present) && isReleasable(diff.observed, present);
    if (!isFreed) diff.demand({ field, floatingIps: 1 });
    return [
      ...clearing,
      allocateFloatingIp.step(
        { poolId: pool.id, port },
        { summary: `allocate an address from ${pool.name} for ${nic.field}` },
      ),
    ];
  }

  takeAway(address: FloatingIp): Step {
    const { observed } = this.#diff;
    const wasNamed = Object.entries(observed.intent.applied).some(
      ([field, value]) => field.endsWith('.publicIP') && value.includes(`"${address.floating_ip_address}"`),
    );
    return isReleasable(observed, address) && !wasNamed ? releasing(address) : moving(address);
  }

  #isAssigned({ id }: FloatingIp): boolean {
    return [...this.#assigned.values()].some((address) => address.id === id);
  }
}
