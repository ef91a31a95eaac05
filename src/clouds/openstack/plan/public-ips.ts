/** Hands out floating addresses. One of ours moves to another port before a new one is allocated, so that it is kept. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../shared/actions.ts';
import { found } from '../../shared/names.ts';
import { allocateFloatingIp, moveFloatingIp, releaseFloatingIp } from '../actions/public-ips.ts';
import type { FloatingIp, Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';
import { isOwn, type Holdings } from '../survey.ts';
import type { Matching } from './nics.ts';
import type { Worksheet } from './worksheet.ts';

export const publicIpField = ({ field }: Pick<NicTarget, 'field'>) => `${field}.publicIP`;

export const publicIpOn = ({ floatingIps }: Holdings, port: Port | undefined) =>
  port && floatingIps.find((address) => address.port_id === port.id);

/** An address that the spec names is the user's, even if we once allocated it. */
export function isReleasable(holdings: Holdings, address: FloatingIp): boolean {
  const isNamed = holdings.intent.spec.networkInterfaces?.some(
    (nic) => nic.publicIP?.address === address.floating_ip_address,
  );
  const isElsewhere = address.port_id !== null && !holdings.ports.some(({ id }) => id === address.port_id);
  return isOwn(holdings, address) && !isNamed && !isElsewhere;
}

export function releasing({ id, floating_ip_address }: FloatingIp): Step {
  return releaseFloatingIp.step({ id }, { summary: `release the address ${floating_ip_address}` });
}

export function moving({ id, floating_ip_address }: FloatingIp, port?: Ref): Step {
  return moveFloatingIp.step(
    { id, port },
    { summary: `${port ? 'attach' : 'detach'} the address ${floating_ip_address}` },
  );
}

function suits({ spec, pool }: NicTarget, address: FloatingIp): boolean {
  const { publicIP = {} } = spec;
  if (publicIP.address !== undefined) return publicIP.address === address.floating_ip_address;
  return publicIP.pool === undefined || found(pool)?.id === address.floating_network_id;
}

export class PublicIps {
  readonly #sheet: Worksheet;
  /** The address that each interface is to have, where one exists already. */
  readonly #assigned = new Map<NicTarget, FloatingIp>();

  constructor(sheet: Worksheet, { wanted, others }: Matching) {
    this.#sheet = sheet;
    const { survey } = sheet;
    const asking = survey.target.nics.filter(({ spec }) => spec.publicIP);
    for (const nic of asking) {
      const present = publicIpOn(survey, wanted.get(nic));
      const address = present && suits(nic, present) ? present : found(nic.address);
      if (address) this.#assigned.set(nic, address);
    }
    const isSpare = (address: FloatingIp) =>
      isReleasable(survey, address) &&
      !this.isAssigned(address) &&
      !others.some(({ id }) => id === address.port_id);
    for (const nic of asking.filter((each) => !this.#assigned.has(each))) {
      const spare = survey.floatingIps.find((address) => isSpare(address) && suits(nic, address));
      if (spare) this.#assigned.set(nic, spare);
    }
  }

  addressOf(nic: NicTarget): FloatingIp | undefined {
    return this.#assigned.get(nic);
  }

  isAssigned({ id }: FloatingIp): boolean {
    return [...this.#assigned.values()].some((address) => address.id === id);
  }

  /** Puts the interface's address on its port. `existing` is that port, if it has been made. */
  give(nic: NicTarget, port: Ref, existing: Port | undefined): Step[] {
    const sheet = this.#sheet;
    const field = publicIpField(nic);
    const address = this.#assigned.get(nic) ?? sheet.need(field, nic.address);
    const present = publicIpOn(sheet.survey, existing);
    const clearing =
      present && present.id !== address?.id
        ? [this.isAssigned(present) ? moving(present) : this.takeAway(present)]
        : [];
    if (address) {
      const holder = address.port_id;
      if (holder !== null && holder !== existing?.id && !sheet.survey.ports.some(({ id }) => id === holder)) {
        sheet.obstruct(
          field,
          'InUse',
          `${address.floating_ip_address} is on the port ${holder}. Take it off there, or use another.`,
        );
      }
      return [...clearing, moving(address, port)];
    }
    const pool = sheet.need(field, nic.pool);
    if (!pool) return [];
    sheet.demand({ field, floatingIps: 1 });
    return [
      ...clearing,
      allocateFloatingIp.step(
        { poolId: pool.id, port },
        { summary: `allocate an address from ${pool.name}` },
      ),
    ];
  }

  takeAway(address: FloatingIp): Step {
    const { survey } = this.#sheet;
    const wasNamed = Object.entries(survey.intent.applied).some(
      ([field, value]) => field.endsWith('.publicIP') && value.includes(`"${address.floating_ip_address}"`),
    );
    return isReleasable(survey, address) && !wasNamed ? releasing(address) : moving(address);
  }
}
