import { isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import ipaddr from 'ipaddr.js';

/** Where we may connect. Tenants write the URLs, so they must not reach what only the operator's Pod can. */
export interface EndpointPolicy {
  allowLoopback: boolean;
  /** Only ever set for the token call of a workload identity. */
  allowMetadata?: boolean;
  /** Host names, `*.domain` and CIDRs, from `parseAllowedEndpoints`. Absent or empty: no further limit. */
  allowed?: string[];
}

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Metadata services on IPv6 that are not link-local. */
const METADATA_RANGES = ['fd00:ec2::254/128', 'fd20:ce::254/128'];
/** Names of metadata services, for when a proxy looks names up instead of us. */
const METADATA_NAME = /^(metadata|metadata\.goog|metadata\.google\.internal|instance-data(\..+\.internal)?)$/;
/** IPv6 ranges whose last 32 bits are the IPv4 address that is reached: mapped, NAT64, compatible. */
const IPV4_CARRIERS = ['::ffff:0:0/96', '64:ff9b::/96', '::/96'];
const HOST_NAME = /^([a-z0-9_]([a-z0-9_-]*[a-z0-9])?\.)*[a-z]([a-z0-9_-]*[a-z0-9])?$/;

/** Reads a list separated by commas or spaces. Throws an Error that names the bad entry. */
export function parseAllowedEndpoints(text: string): string[] {
  const entries = text.split(/[\s,]+/).filter((entry) => entry !== '');
  if (entries.length === 0) {
    throw new Error('The list is empty. Give host names, *.domain patterns or CIDRs, separated by commas.');
  }
  return entries.map(parseEntry);
}

function parseEntry(entry: string): string {
  if (entry.includes('://')) {
    throw new Error(`"${entry}" is a URL. Give only its host name, with no scheme, port or path.`);
  }
  if (isIP(entry)) return `${entry}/${isIP(entry) === 4 ? 32 : 128}`;
  if (entry.includes('/')) {
    // ipaddr.js alone would read 10/8 as 0.0.0.10/8.
    if (isIP(entry.slice(0, entry.indexOf('/'))) && ipaddr.isValidCIDR(entry)) return entry;
    throw new Error(`"${entry}" is not a CIDR such as 10.0.0.0/8 or 2001:db8::/32.`);
  }
  if (/:\d+$/.test(entry))
    throw new Error(`"${entry}" has a port. Give only the host: all its ports are allowed.`);

  const wildcard = entry.startsWith('*.') ? '*.' : '';
  const name = canonicalName(domainToASCII(entry.slice(wildcard.length)));
  if (HOST_NAME.test(name)) return wildcard + name;
  throw new Error(`"${entry}" is not a host name, a pattern such as *.example.com, or a CIDR.`);
}

/** Why `host` is refused whatever it resolves to, so that it need not be looked up. */
export function refusalOfName(policy: EndpointPolicy, host: string): string | undefined {
  const allowed = policy.allowed ?? [];
  if (allowed.length === 0 || allowed.some(isCidr) || listsName(allowed, host)) return undefined;
  return notListed(host);
}

/** Why we may not connect to `address`, which `host` resolved to, or undefined if we may. */
export function refusalOfAddress(policy: EndpointPolicy, host: string, address: string): string | undefined {
  const target = reachedAddress(address);
  const range = target.range();
  const subject = host === address ? host : `${host} (${address})`;

  if (range === 'linkLocal' || METADATA_RANGES.some((cidr) => isWithin(target, cidr))) {
    return policy.allowMetadata
      ? undefined
      : `${subject} is a link-local or metadata address, which is never allowed`;
  }
  // Connecting to 0.0.0.0 or :: reaches this machine.
  if ((range === 'loopback' || range === 'unspecified') && !policy.allowLoopback) {
    return `${subject} is a loopback address, which is allowed only if the operator runs with --allow-loopback-endpoints`;
  }
  const allowed = policy.allowed ?? [];
  if (allowed.length === 0 || listsName(allowed, host)) return undefined;
  return allowed.some((entry) => isCidr(entry) && isWithin(target, entry)) ? undefined : notListed(subject);
}

/** Why a proxy may not be asked for `host`. It looks a name up itself, so no CIDR can vouch for one. */
export function refusalOfProxied(policy: EndpointPolicy, host: string): string | undefined {
  if (isIP(host)) return refusalOfAddress(policy, host, host);
  if (isLoopback(host)) return refusalOfAddress(policy, host, '127.0.0.1');
  if (METADATA_NAME.test(canonicalName(host))) return `${host} is a metadata service, which is never allowed`;
  const allowed = policy.allowed ?? [];
  if (allowed.length === 0 || listsName(allowed, host)) return undefined;
  return (
    notListed(host) + (allowed.some(isCidr) ? ', where a host behind the proxy must be listed by name' : '')
  );
}

/** Whether the name or address alone shows that it means this machine. */
export function isLoopback(host: string): boolean {
  if (!isIP(host)) return /(^|\.)localhost$/.test(canonicalName(host));
  return ['loopback', 'unspecified'].includes(reachedAddress(host).range());
}

/** Whether `host` is an address within one of the entries. Those that are not CIDRs are passed over. */
export function isWithinAny(host: string, entries: string[]): boolean {
  if (!isIP(host)) return false;
  return entries.some((entry) => ipaddr.isValidCIDR(entry) && isWithin(reachedAddress(host), entry));
}

function reachedAddress(text: string): Address {
  const address = ipaddr.parse(text.replace(/%.*/, ''));
  const carriesIpv4 =
    !['loopback', 'unspecified'].includes(address.range()) &&
    IPV4_CARRIERS.some((cidr) => isWithin(address, cidr));
  return carriesIpv4 ? ipaddr.fromByteArray(address.toByteArray().slice(-4)) : address;
}

function isWithin(address: Address, cidr: string): boolean {
  const [network, bits] = ipaddr.parseCIDR(cidr);
  return address.kind() === network.kind() && address.match(network, bits);
}

function listsName(allowed: string[], host: string): boolean {
  const name = canonicalName(host);
  return allowed.some((entry) => (entry.startsWith('*.') ? name.endsWith(entry.slice(1)) : name === entry));
}

function canonicalName(host: string): string {
  return host.toLowerCase().replace(/\.$/, '');
}

function isCidr(entry: string): boolean {
  return entry.includes('/');
}

function notListed(subject: string): string {
  return `${subject} is not among the operator's --allowed-endpoints`;
}
