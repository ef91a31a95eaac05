/** Which port stands for which interface of the spec. Position never matters. */
import { found } from '../../../plan/lookup.ts';
import { attachedPorts, heldBy, isOwn, type Observed } from '../observe.ts';
import { hasFixedIps, type Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';
import type { Diff } from './diff.ts';
import { addressesOf, fits, isUnresolved, liesIn } from './fixed-ips.ts';
import { publicIpField, publicIpOn, suits } from './public-ips.ts';

export interface Matching {
  /** The port may be a spare one, or may need a new address. No entry: it has yet to be made. */
  wanted: Map<NicTarget, Port>;
  /** Attached ports whose interface has left the spec. */
  former: Map<NicTarget, Port>;
  /** Attached ports that were never in the spec. */
  others: Port[];
}

const isUnique = (nic: NicTarget) => nic.given !== undefined || addressesOf(nic).length > 0;

const specificity = ({ spec }: NicTarget) =>
  [spec.subnet, spec.ipv4 ?? spec.ipv6, spec.port].findLastIndex(Boolean);

export function matchNics(observed: Observed): Matching {
  const { nics, formerNics } = observed.target;
  const { pins } = observed.intent;
  const attached = attachedPorts(observed);
  const free = new Set([...attached, ...observed.ports.filter((port) => isOwn(observed, port))]);
  const take = (into: Map<NicTarget, Port>, nic: NicTarget, port: Port | undefined) => {
    if (port) into.set(nic, port);
    for (const each of free) if (each.id === port?.id) free.delete(each);
  };
  const pinned = (nic: NicTarget) => attached.find((port) => free.has(port) && port.id === pins[nic.field]);
  const isPinnedTo = (group: NicTarget[], port: Port) => group.some(({ field }) => pins[field] === port.id);

  const wanted = new Map<NicTarget, Port>();
  for (const nic of nics.toSorted((a, b) => specificity(b) - specificity(a))) {
    const own = pinned(nic);
    // Of the interfaces that have left the spec, the one that asked for least is the most like this one.
    const likely = [own, ...formerNics.toSorted((a, b) => specificity(a) - specificity(b)).map(pinned)];
    const rank = (port: Port) => (likely.includes(port) ? likely.indexOf(port) : likely.length);
    // Only an interface that no other port could stand for takes that of another interface.
    const isOpen = (port: Port) => port === own || isUnique(nic) || !isPinnedTo(nics, port);
    const [best] = [...free]
      .filter((port) => fits(nic, port) && isOpen(port))
      .sort((a, b) => rank(a) - rank(b));
    take(wanted, nic, isUnresolved(nic) ? own : (best ?? found(nic.given)));
  }

  const former = new Map<NicTarget, Port>();
  for (const nic of formerNics) {
    const likely =
      pins[nic.field] === undefined ? attached.find((port) => free.has(port) && fits(nic, port)) : undefined;
    take(former, nic, pinned(nic) ?? likely);
  }

  // A new address on the same network is given to the port in place.
  for (const nic of nics.filter((each) => !wanted.has(each) && !each.given)) {
    const isOnNetwork = (port: Port | undefined) =>
      port !== undefined && port.network_id === found(nic.network)?.id;
    const [predecessor, port] = [...former].find(([other, each]) => !other.given && isOnNetwork(each)) ?? [];
    if (isOnNetwork(pinned(nic))) take(wanted, nic, pinned(nic));
    else if (predecessor && former.delete(predecessor)) take(wanted, nic, port);
  }

  const matching = { wanted, former, others: attached.filter((port) => free.has(port)) };
  followPublicIps(observed, matching);
  return matching;
}

/** Two interfaces may differ in nothing but their public address. Then that, not their order, tells which is which. */
function followPublicIps(observed: Observed, { wanted, former }: Matching): void {
  const { nics, formerNics } = observed.target;
  const portOf = (nic: NicTarget) => wanted.get(nic) ?? former.get(nic);
  const put = (nic: NicTarget, port: Port | undefined) => {
    const group = nics.includes(nic) ? wanted : former;
    if (port) group.set(nic, port);
    else group.delete(nic);
  };
  const isContent = (nic: NicTarget, port: Port | undefined) => {
    const address = publicIpOn(observed, port);
    if (!nics.includes(nic)) return false;
    return nic.spec.publicIP ? address !== undefined && suits(observed, nic, address) : !address;
  };
  const canHave = (nic: NicTarget, port: Port | undefined) => !port || !nics.includes(nic) || fits(nic, port);

  for (const nic of nics) {
    const port = portOf(nic);
    if (isContent(nic, port)) continue;
    const other = [...nics, ...formerNics].find((each) => {
      const theirs = portOf(each);
      const isBetter = theirs && fits(nic, theirs) && isContent(nic, theirs);
      return isBetter && !isContent(each, theirs) && canHave(each, port);
    });
    if (!other) continue;
    put(nic, portOf(other));
    put(other, port);
  }
}

/** Neutron would find these only one call at a time, which in a replacement is too late. */
export function checkRepeats(diff: Diff): void {
  const holders = new Map<string, string>();
  for (const nic of diff.observed.target.nics) {
    const network = found(nic.network)?.name ?? '';
    const claims = [
      ...(nic.given ? [[nic.field, `the port ${found(nic.given)?.id ?? nic.field}`] as const] : []),
      ...addressesOf(nic).map((address) => [nic.field, `${address} on ${network}`] as const),
      ...(nic.spec.publicIP?.address ? [[publicIpField(nic), nic.spec.publicIP.address] as const] : []),
    ];
    for (const [field, thing] of claims) {
      const holder = holders.get(thing);
      if (holder === undefined) holders.set(thing, field);
      else {
        const message = `spec.${holder} has ${thing} too. Remove one of them.`;
        diff.obstacles.push({ field, reason: 'InUse', message, blocks: [field, holder] });
      }
    }
  }
}

/** What can be known against an interface before its port is made, changed or attached. */
export function checkNic(diff: Diff, nic: NicTarget, port: Port | undefined): void {
  const { field } = nic;
  const { server, addressHolders } = diff.observed;
  for (const lookup of [nic.given, nic.network, nic.subnet]) diff.need<object>(field, lookup);
  if (port && port.device_id !== '' && port.device_id !== server?.id) {
    diff.obstruct(field, 'InUse', `the port ${port.id} ${heldBy(diff.observed, port.device_id)}`);
  }
  for (const address of addressesOf(nic)) {
    const holder = addressHolders.find(
      (other) => other.network_id === found(nic.network)?.id && hasFixedIps(other, [{ ip_address: address }]),
    );
    const ranges = nic.subnets.map(({ cidr }) => cidr);
    const home = nic.subnets.find(({ cidr }) => liesIn(address, cidr));
    const named = found(nic.subnet);
    const isHeld = port !== undefined && hasFixedIps(port, [{ ip_address: address }]);
    if (holder) {
      diff.obstruct(
        field,
        'InUse',
        `the port ${holder.id} has the address ${address}. Free it, or use another.`,
      );
    } else if (ranges.length > 0 && !home) {
      diff.unsupported(
        field,
        `${address} is in none of the network's subnets. Choose an address in ${ranges.join(' or ')}.`,
      );
    } else if (named?.cidr.includes(':') === address.includes(':') && !liesIn(address, named.cidr)) {
      diff.unsupported(field, `${address} is not in the subnet. Choose an address in ${named.cidr}.`);
    } else if (!isHeld && /^(slaac|dhcpv6-stateless)$/.test(home?.ipv6_address_mode ?? '')) {
      diff.unsupported(
        field,
        `the subnet of ${address} derives addresses from the MAC address. Remove ipv6.`,
      );
    }
  }
}

/** Neutron refuses groups on a port that has no port security. */
export const takesGroups = (portOrNetwork: { port_security_enabled?: boolean } | undefined) =>
  portOrNetwork?.port_security_enabled !== false;

export function checkGroupsApply(
  diff: Diff,
  carriers: ({ port_security_enabled?: boolean } | undefined)[],
): void {
  if (diff.intent.spec.securityGroups?.length && carriers.length > 0 && !carriers.some(takesGroups)) {
    diff.unsupported(
      'securityGroups',
      "port security is off on all of the VM's interfaces. Remove the groups, or turn it on.",
    );
  }
}
