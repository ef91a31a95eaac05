/** Turns a requested interface into a real one, and keeps account of its addresses. */
import { fitsIn, isBlock, overlap, respell, type AddressBook } from '../addresses.ts';
import { missing, reference, REGIONAL, type Call } from '../compute/call.ts';
import type { AccessConfig, Instance, Nic, Project, Subnet } from '../model.ts';
import { invalid, operationFailure } from '../protocol/errors.ts';
import type { AccessConfigBody, NicBody } from '../protocol/schemas.ts';
import { EPHEMERAL_RANGE } from '../seed.ts';

export const IPV6_PREFIX = 96;

const fieldOf = (name: string) => `resource.networkInterfaces.${name}`;

/** The addresses that `owner` holds already are free to it. */
export function readNic(call: Call, body: NicBody, owner?: Instance): Nic {
  const subnet = findSubnet(call, body);
  const { stackType = 'IPV4_ONLY', queueCount, accessConfigs = [], ipv6AccessConfigs = [] } = body;
  if (accessConfigs.length > 1 || ipv6AccessConfigs.length > 1) {
    throw invalid(fieldOf('accessConfigs'), '', 'At most one access config of each IP version is supported.');
  }
  if (queueCount !== undefined && (queueCount < 0 || queueCount > 32)) {
    throw invalid(fieldOf('queueCount'), queueCount, 'Must be at most 32.');
  }
  const ipv6Access = stackType === 'IPV4_ONLY' ? undefined : subnet.ipv6?.access;
  if (stackType !== 'IPV4_ONLY' && !ipv6Access) {
    throw invalid(fieldOf('stackType'), stackType, 'The subnetwork has no IPv6 range.');
  }
  if (body.ipv6Address && ipv6Access !== 'INTERNAL') {
    throw invalid(
      fieldOf('ipv6Address'),
      body.ipv6Address,
      'It needs an IPv6 stack type and a subnetwork with internal IPv6.',
    );
  }
  if (ipv6AccessConfigs[0] && ipv6Access !== 'EXTERNAL') {
    throw invalid(
      fieldOf('ipv6AccessConfigs'),
      '',
      'It needs an IPv6 stack type and a subnetwork with external IPv6.',
    );
  }
  return {
    subnet,
    networkAttachment: body.networkAttachment ? subnet.attachment : undefined,
    networkIP: pickAddress(subnet, 4, 'networkIP', body.networkIP, owner),
    nicType: body.nicType === 'UNSPECIFIED_NIC_TYPE' ? undefined : body.nicType,
    queueCount: queueCount || undefined,
    stackType,
    ipv6Address:
      ipv6Access === 'INTERNAL' ? pickAddress(subnet, 6, 'ipv6Address', body.ipv6Address, owner) : undefined,
    aliases: readAliases(subnet, body.aliasIpRanges, owner),
    access: accessConfigs[0] && readAccess(call, accessConfigs[0], owner),
    ipv6Access: ipv6AccessConfigs[0] && readIpv6Access(subnet, ipv6AccessConfigs[0], owner),
  };
}

export function findSubnet(call: Call, { network, subnetwork, networkAttachment }: NicBody): Subnet {
  const lookUp = (
    field: string,
    url: string,
    kind: string,
    scope: string,
    key: 'path' | 'network' | 'attachment',
  ) => {
    const { project, path } = reference(call, fieldOf(field), url, kind, scope);
    const subnet = project.subnets.find((each) => each[key] === path);
    if (!subnet) throw missing(fieldOf(field), url);
    return subnet;
  };
  if (networkAttachment)
    return lookUp('networkAttachment', networkAttachment, 'networkAttachments', REGIONAL, 'attachment');
  const inNetwork = () =>
    lookUp('network', network || 'global/networks/default', 'networks', 'global', 'network');
  if (!subnetwork) {
    const subnet = inNetwork();
    if (subnet.isAutomatic) return subnet;
    throw invalid(fieldOf('subnetwork'), '', 'Subnetwork should be specified for custom subnetmode network.');
  }
  const subnet = lookUp('subnetwork', subnetwork, 'subnetworks', REGIONAL, 'path');
  if (!network || inNetwork().network === subnet.network) return subnet;
  throw invalid(fieldOf('subnetwork'), subnetwork, 'Subnetwork does not belong to the specified network.');
}

function allocate(book: AddressBook, range: string, prefix: number): string {
  const address = book.next(range, prefix);
  if (!address) throw operationFailure('IP_SPACE_EXHAUSTED', `IP space of '${range}' is exhausted.`);
  return address;
}

function pickAddress(
  subnet: Subnet,
  version: 4 | 6,
  field: string,
  wanted: string | undefined,
  owner?: Instance,
): string {
  const [range, prefix] = version === 4 ? [subnet.cidr, 32] : [subnet.ipv6?.cidr ?? '', IPV6_PREFIX];
  if (!wanted) return allocate(subnet.addresses, range, prefix);
  const bare = version === 4 ? wanted : wanted.replace(`/${IPV6_PREFIX}`, '');
  if (bare.includes('/') || !isBlock(bare, version) || !fitsIn(bare, range)) {
    throw invalid(fieldOf(field), wanted, 'Requested IP address is outside the subnetwork CIDR range.');
  }
  const address = respell(bare);
  if (subnet.addresses.isFree(address, owner)) return address;
  throw invalid(fieldOf(field), wanted, `IP '${address}' is already being used by another resource.`);
}

function readAliases(
  subnet: Subnet,
  wanted: NicBody['aliasIpRanges'] = [],
  owner?: Instance,
): Nic['aliases'] {
  const aliases: Nic['aliases'] = [];
  for (const { ipCidrRange: text = '', subnetworkRangeName: name } of wanted) {
    const refuse = (why: string) => invalid(fieldOf('aliasIpRanges'), text, why);
    const range = name ? new Map(Object.entries(subnet.secondaryRanges)).get(name) : subnet.cidr;
    if (!range) throw refuse(`The subnetwork has no secondary range named '${name ?? ''}'.`);
    let block = text.includes('/') ? text : `${text}/32`;
    if (/^\/([12]?\d|3[0-2])$/.test(text))
      block = allocate(subnet.addresses, range, Number(text.slice(1))) + text;
    if (!isBlock(block, 4) || !fitsIn(block, range))
      throw refuse(`The alias range must be a block within '${range}'.`);
    if (
      !subnet.addresses.isFree(block, owner) ||
      aliases.some(({ ipCidrRange }) => overlap(ipCidrRange, block))
    ) {
      throw refuse('The alias range is already being used by another resource.');
    }
    aliases.push({ ipCidrRange: block, subnetworkRangeName: name || undefined });
  }
  return aliases;
}

export function readPtr({ setPublicPtr, publicPtrDomainName }: AccessConfigBody) {
  if (publicPtrDomainName && !setPublicPtr) {
    throw invalid(
      fieldOf('accessConfigs.publicPtrDomainName'),
      publicPtrDomainName,
      'It needs setPublicPtr to be true.',
    );
  }
  return { setPublicPtr, publicPtrDomainName: publicPtrDomainName || undefined };
}

/** An ephemeral address is not chosen here: it comes when the VM is up. */
export function readAccess({ project }: Call, body: AccessConfigBody, owner?: Instance): AccessConfig {
  const { natIP, networkTier = 'PREMIUM' } = body;
  const refuse = (why: string) => invalid(fieldOf('accessConfigs.natIP'), natIP, why);
  if (body.type === 'DIRECT_IPV6')
    throw invalid(fieldOf('accessConfigs.type'), body.type, 'Must be ONE_TO_ONE_NAT.');
  if (natIP) {
    const tier = project.reserved.get(natIP);
    if (!tier) throw refuse(`The specified external IP address '${natIP}' was not found in '${REGIONAL}'.`);
    if (!project.external.isFree(natIP, owner))
      throw refuse('The specified external IP address is already in use.');
    if (tier !== networkTier) throw refuse(`The address is of network tier ${tier}, not ${networkTier}.`);
  }
  return {
    name: body.name || 'external-nat',
    address: natIP || undefined,
    isEphemeral: !natIP,
    networkTier,
    ...readPtr(body),
  };
}

function readIpv6Access(subnet: Subnet, body: AccessConfigBody, owner?: Instance): AccessConfig {
  const { networkTier = 'PREMIUM', externalIpv6PrefixLength = IPV6_PREFIX, type = 'DIRECT_IPV6' } = body;
  if (networkTier !== 'PREMIUM' || externalIpv6PrefixLength !== IPV6_PREFIX || type !== 'DIRECT_IPV6') {
    throw invalid(
      fieldOf('ipv6AccessConfigs'),
      body,
      'It must be a /96 of type DIRECT_IPV6 in the PREMIUM tier.',
    );
  }
  return {
    name: body.name || 'external-ipv6',
    address: pickAddress(subnet, 6, 'ipv6AccessConfigs.externalIpv6', body.externalIpv6, owner),
    isEphemeral: false,
    networkTier,
    publicPtrDomainName: body.publicPtrDomainName || undefined,
  };
}

/** Gives ephemeral external addresses to a VM that is up, or takes them from one that is down. */
export function setEphemeralAddresses(instance: Instance, isUp: boolean): void {
  instance.nics = instance.nics.map((nic) => {
    if (!nic.access?.isEphemeral) return nic;
    const address = isUp
      ? (nic.access.address ?? allocate(instance.project.external, EPHEMERAL_RANGE, 32))
      : undefined;
    return { ...nic, access: { ...nic.access, address } };
  });
  holdAddresses(instance, instance.nics);
}

/** Makes the instance hold the addresses of these interfaces, and no others. */
export function holdAddresses(instance: Instance, nics: Nic[]): void {
  for (const [book, block] of claims(instance.project, instance.held)) book.release(block);
  for (const [book, block] of claims(instance.project, nics)) book.hold(block, instance);
  instance.held = nics;
}

function* claims(project: Project, nics: Nic[]): Generator<[AddressBook, string]> {
  for (const { subnet, networkIP, ipv6Address, ipv6Access, aliases, access } of nics) {
    const internal = [
      networkIP,
      ipv6Address,
      ipv6Access?.address,
      ...aliases.map(({ ipCidrRange }) => ipCidrRange),
    ];
    for (const block of internal) if (block) yield [subnet.addresses, block];
    if (access?.address) yield [project.external, access.address];
  }
}
