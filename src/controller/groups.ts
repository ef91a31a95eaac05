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

/** The members of one group that wait. */
interface Queue {
  /** First come first, with what each was told. */
  holds: Map<string, GroupHold>;
  /** The largest `maxUnavailable` among them. */
  mostRoom: number;
  /** The members whose failure halted the group at the last review. */
  failed?: string;
  /** Those that are down already, and so may go ahead where others may not. */
  down: Set<string>;
}

/** A check costs in proportion to the members that are down, and not to the size of the group. */
export class Groups {
  readonly #cluster: Cluster;
  readonly #clock: Clock;
  readonly #wake: (key: string) => void;
  /** Members whose reconcile was told that it may go down, and has not stored its outcome yet. */
  readonly #cleared = new Set<string>();
  /** The group that each member was in at its last reconcile. */
  readonly #groupKeys = new Map<string, string>();
  readonly #queues = new Map<string, Queue>();
  /** By group, the members that are down, have failed, or have changed since they were last looked at. */
  readonly #suspects = new Map<string, Set<string>>();

  /** Make it before the caches are filled. */
  constructor(cluster: Cluster, clock: Clock, wake: (key: string) => void) {
    this.#cluster = cluster;
    this.#clock = clock;
    this.#wake = wake;
    cluster.instances.onChange((current, previous) => {
      if (previous) this.#suspects.get(this.#groupKeyOf(previous) ?? '')?.delete(keyOf(previous.metadata));
      if (current) this.#suspect(current);
    });
    cluster.accounts.onChange((current, previous) => {
      if (current && current.metadata.generation !== previous?.metadata.generation)
        for (const object of cluster.admittedBy(current)) this.#suspect(object);
    });
  }

  /** If nothing holds the object, it counts as down from now until its reconcile has ended. */
  holdOn(object: ComputeInstance): GroupHold | undefined {
    const [member, groupKey = ''] = [this.#memberOf(object), this.#groupKeyOf(object)];
    const hold = member && groupHold(member, this.#rollOf(groupKey));
    if (!member || hold) return hold;
    this.#cleared.add(keyOf(object.metadata));
    this.#suspect(object);
    return undefined;
  }

  /** After a reconcile whose outcome is stored, and when an object has gone. Wakes those whose turn it is now. */
  settle(key: string, hold: GroupHold | undefined): void {
    const object = this.#cluster.instances.get(key);
    const [before, now] = [this.#groupKeys.get(key), object && this.#groupKeyOf(object)];
    this.#cleared.delete(key);
    this.#queues.get(before ?? '')?.down.delete(key);
    if (before !== undefined && (before !== now || !hold)) this.#queues.get(before)?.holds.delete(key);
    if (now === undefined) this.#groupKeys.delete(key);
    else this.#groupKeys.set(key, now);

    const member = object && this.#memberOf(object);
    if (now !== undefined && member && hold) {
      const queue: Queue = this.#queues.get(now) ?? { holds: new Map(), mostRoom: 1, down: new Set() };
      queue.holds.set(key, hold);
      queue.mostRoom = Math.max(queue.mostRoom, member.group.maxUnavailable ?? 1);
      const own = rollOf([member], this.#clock.now());
      if (own.down.size + own.failed.length > 0) queue.down.add(key);
      this.#queues.set(now, queue);
    }
    for (const groupKey of new Set([before, now])) if (groupKey !== undefined) this.#review(groupKey);
  }

  #review(groupKey: string): void {
    const queue = this.#queues.get(groupKey);
    if (!queue?.holds.size) {
      this.#queues.delete(groupKey);
      return;
    }
    const roll = this.#rollOf(groupKey);
    const isNews = roll.failed.join() !== queue.failed;
    queue.failed = roll.failed.join();
    const review = (key: string) => {
      const object = this.#cluster.instances.get(key);
      const member = object && this.#groupKeyOf(object) === groupKey && this.#memberOf(object);
      if (!member) return;
      const hold = groupHold(member, roll);
      if (canonical(hold) !== canonical(queue.holds.get(key))) this.#wake(key);
      if (!hold) for (const names of [roll.down, roll.changing]) names.add(member.name);
    };
    for (const key of queue.holds.keys()) {
      if (!isNews && (roll.failed.length > 0 || roll.down.size >= queue.mostRoom)) break;
      if (!queue.down.has(key)) review(key);
    }
    for (const key of queue.down) review(key);
  }

  #suspect(object: ComputeInstance): void {
    const groupKey = this.#groupKeyOf(object);
    if (groupKey !== undefined)
      this.#suspects.set(
        groupKey,
        (this.#suspects.get(groupKey) ?? new Set<string>()).add(keyOf(object.metadata)),
      );
  }

  #rollOf(groupKey: string): Roll {
    const suspects = this.#suspects.get(groupKey) ?? new Set<string>();
    const peers = this.#cluster.instancesAt(suspects).filter((peer) => this.#groupKeyOf(peer) === groupKey);
    const roll = rollOf(
      peers.flatMap((peer) => this.#memberOf(peer) ?? []),
      this.#clock.now(),
    );
    suspects.clear();
    for (const { metadata } of peers) {
      const { name } = metadata;
      if (this.#cleared.has(keyOf(metadata))) for (const names of [roll.down, roll.changing]) names.add(name);
      if (roll.down.has(name) || roll.failed.includes(name)) suspects.add(keyOf(metadata));
    }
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
