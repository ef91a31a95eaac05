import { DEFAULT_FLEET } from '../../api/account.ts';
import type { CloudAccount, ComputeInstance } from '../../api/kinds.ts';
import type { Location } from '../../api/operation.ts';
import { keyOf } from '../../kube/resources.ts';
import type { Cloud, Intent, Vm } from '../../plan/cloud.ts';
import { askedBy, livePins } from '../../plan/fields.ts';
import { instanceHash, type Owner } from '../../plan/owner.ts';
import { policyOf, type Policy } from '../../plan/policy.ts';
import type { Route } from '../../plan/sequence.ts';
import type { Situation } from '../../plan/situation.ts';
import type { Inventory } from '../account/inventory.ts';
import type { Slots } from '../account/slots.ts';
import type { Memory } from './memory.ts';
import type { Pass } from './pass.ts';

export function markerHashOf({ metadata }: ComputeInstance, account: CloudAccount): string {
  return instanceHash(account.spec.fleet ?? DEFAULT_FLEET, metadata.namespace, metadata.name);
}

export function policyFor({ object: { spec }, status }: Pass, account: CloudAccount | undefined): Policy {
  const isAdopted = status.binding ? status.binding.adopted === true : spec.adopt?.id !== undefined;
  return policyOf(spec, account?.spec.defaults, isAdopted);
}

interface Access {
  account: CloudAccount;
  cloud: Cloud;
  inventory: Inventory;
  location: Location;
  slots: Slots;
  memory: Memory;
}

/** The part of a pass that has a working account. What it derives follows the status as that changes. */
export class Visit {
  readonly pass: Pass;
  readonly cloud: Cloud;
  readonly inventory: Inventory;
  readonly location: Location;
  readonly slots: Slots;
  readonly memory: Memory;
  readonly startedAt: number;
  readonly #account: CloudAccount;
  readonly #passwordVersion: string | undefined;
  readonly #reads = new Map<string, Promise<Vm | undefined>>();

  constructor(pass: Pass, access: Access) {
    this.pass = pass;
    this.cloud = access.cloud;
    this.inventory = access.inventory;
    this.location = access.location;
    this.slots = access.slots;
    this.memory = access.memory;
    this.startedAt = pass.context.clock.now();
    this.#account = access.account;

    const { metadata, spec } = pass.object;
    const secretKey =
      spec.adminPassword && keyOf({ ...metadata, name: spec.adminPassword.secretKeyRef.name });
    this.#passwordVersion =
      secretKey && pass.context.cluster.secrets.get(secretKey)?.metadata.resourceVersion;
  }

  get now(): number {
    return this.pass.context.clock.now();
  }

  get policy(): Policy {
    const { power, ...policy } = policyFor(this.pass, this.#account);
    return { ...policy, power: power && (this.cloud.equivalentPower?.[power] ?? power) };
  }

  get owner(): Owner {
    const { object, status, context } = this.pass;
    return {
      instance: markerHashOf(object, this.#account),
      namespace: object.metadata.namespace,
      cluster: context.clusterId,
      attempt: status.binding?.attempt,
      adopted: status.binding?.adopted,
    };
  }

  get intent(): Intent {
    const { object, status } = this.pass;
    const { applied = {}, pins = {} } = status;
    const asked = askedBy(object.spec, applied, this.#passwordVersion);
    return {
      spec: object.spec,
      objectName: object.metadata.name,
      owner: this.owner,
      asked,
      applied,
      pins: livePins(pins, asked),
      createOnly: this.policy.createOnly,
      wantsReboot: this.pass.isAsked('rebootAt'),
    };
  }

  get route(): Route {
    const zone = this.pass.status.zone ?? this.pass.object.spec.zone;
    return (from, to) => this.cloud.powerRoute(from, to, zone);
  }

  get situation(): Situation {
    const { pass, intent, policy, route, now } = this;
    const approvals = pass.annotation('approve');
    return { subject: pass.object.metadata, intent, policy, status: pass.status, approvals, route, now };
  }

  /** A direct read. A pass ends with its first call that changes something, so one read serves all of it. */
  read(id: string): Promise<Vm | undefined> {
    const read = this.#reads.get(id) ?? this.cloud.read(id);
    this.#reads.set(id, read);
    return read;
  }
}
