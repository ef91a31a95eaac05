/** Lets the members of each disruption group take turns. The statuses say who is down; this adds what they do not show yet. */
import type { CloudAccount, ComputeInstance } from '../api/kinds.ts';
import type { DisruptionGroup } from '../api/timing.ts';
import { keyOf } from '../kube/resources.ts';
import { canonical } from '../plan/digest.ts';
import { groupHold, rollOf, type GroupHold, type Member, type Roll } from '../plan/group.ts';
import type { Clock } from '../runtime/clock.ts';
import { accountKeyOf, type Cluster } from './cluster.ts';

export function groupOf({ spec }: ComputeInstance, account?: CloudAccount): DisruptionGroup | undefined {
  return spec.updatePolicy?.group ?? account?.spec.defaults?.updatePolicy?.group;
}

export class Groups {
  readonly #cluster: Cluster;
  readonly #clock: Clock;
  readonly #wake: (key: string) => void;
  /** Members whose reconcile was told that it may go down, and has not stored its outcome yet. */
  readonly #cleared = new Set<string>();
  /** The group that each member was in at its last reconcile. */
  readonly #groupKeys = new Map<string, string>();
  /** By group: who waits, first come first, and what each was told. */
  readonly #queues = new Map<string, Map<string, GroupHold>>();

  constructor(cluster: Cluster, clock: Clock, wake: (key: string) => void) {
    this.#cluster = cluster;
    this.#clock = clock;
    this.#wake = wake;
  }

  /** If nothing holds the object, it counts as down from now until its reconcile has ended. */
  holdOn(object: ComputeInstance): GroupHold | undefined {
    const member = this.#memberOf(object);
    const hold = member && groupHold(member, this.#rollAround(object));
    if (member && !hold) this.#cleared.add(keyOf(object.metadata));
    return hold;
  }

  /** After a reconcile whose outcome is stored, and when an object has gone. Wakes those whose turn it is now. */
  settle(key: string, hold: GroupHold | undefined): void {
    const object = this.#cluster.instances.get(key);
    const [before, now] = [this.#groupKeys.get(key), object && this.#groupKeyOf(object)];
    this.#cleared.delete(key);
    if (before !== undefined && (before !== now || !hold)) this.#queues.get(before)?.delete(key);
    if (now === undefined) this.#groupKeys.delete(key);
    else this.#groupKeys.set(key, now);
    if (now !== undefined && hold)
      this.#queues.set(now, (this.#queues.get(now) ?? new Map<string, GroupHold>()).set(key, hold));
    for (const groupKey of new Set([before, now])) if (groupKey !== undefined) this.#review(groupKey);
  }

  #review(groupKey: string): void {
    const queue = this.#queues.get(groupKey);
    if (queue?.size === 0) this.#queues.delete(groupKey);
    let roll: Roll | undefined;
    for (const [key, told] of queue ?? []) {
      const object = this.#cluster.instances.get(key);
      const member = object && this.#groupKeyOf(object) === groupKey && this.#memberOf(object);
      if (!member) continue;
      const hold = groupHold(member, (roll ??= this.#rollAround(object)));
      if (canonical(hold) !== canonical(told)) this.#wake(key);
      if (!hold) roll.down.add(member.name);
    }
  }

  #rollAround(object: ComputeInstance): Roll {
    const groupKey = this.#groupKeyOf(object);
    const peers = [...this.#cluster.instancesOfAccount(accountKeyOf(object))]
      .flatMap((key) => this.#cluster.instances.get(key) ?? [])
      .filter((peer) => this.#groupKeyOf(peer) === groupKey);
    const roll = rollOf(
      peers.flatMap((peer) => this.#memberOf(peer) ?? []),
      this.#clock.now(),
    );
    for (const { metadata } of peers) if (this.#cleared.has(keyOf(metadata))) roll.down.add(metadata.name);
    return roll;
  }

  #memberOf(object: ComputeInstance): Member | undefined {
    const group = groupOf(object, this.#cluster.accountOf(object));
    return group && { name: object.metadata.name, group, status: object.status ?? {} };
  }

  #groupKeyOf(object: ComputeInstance): string | undefined {
    const member = this.#memberOf(object);
    return member && [object.metadata.namespace, accountKeyOf(object), member.group.name].join('/');
  }
}
