import { missing, reference, REGIONAL, type Call, type ComputeRoutes } from '../compute/call.ts';
import type { Work } from '../compute/work.ts';
import type { Instance, Nic } from '../model.ts';
import { badRequest, checkFingerprint, invalid, notReady, required } from '../protocol/errors.ts';
import * as schemas from '../protocol/schemas.ts';
import { SECURITY_POLICIES } from '../seed.ts';
import { action, RUNNING_OR_STOPPED } from './action.ts';
import { checkFit } from './fit.ts';
import { isStopped } from './lifecycle.ts';
import { findSubnet, holdAddresses, readAccess, readNic, readPtr, setEphemeralAddresses } from './nics.ts';
import { nicFingerprint } from './views.ts';

const unchangeable = (field: string, value: unknown) =>
  invalid(`resource.${field}`, value, 'This field cannot be changed in place.');

function nicNamed(instance: Instance, name: string): Nic {
  const nic = instance.nics.find((_, index) => name === `nic${index}`);
  if (!nic) throw invalid('networkInterface', name, 'The instance has no such network interface.');
  return nic;
}

/** Holds the new addresses from the request on, so that no other instance takes them meanwhile. */
function replacing(instance: Instance, nics: Nic[]): Work {
  checkFit({ ...instance, nics });
  const external = (list: Nic[]) => list.filter(({ access }) => access).length;
  return {
    needs: {
      externalAddresses: isStopped(instance) ? 0 : Math.max(0, external(nics) - external(instance.nics)),
    },
    accept: () => holdAddresses(instance, [...instance.nics, ...nics]),
    finish() {
      instance.nics = nics;
      setEphemeralAddresses(instance, !isStopped(instance));
    },
    undo: () => holdAddresses(instance, instance.nics),
  };
}

function onNic(type: string, edit: (call: Call, nic: Nic, instance: Instance) => Nic) {
  return action(type, RUNNING_OR_STOPPED, (call, instance) => {
    const nic = nicNamed(instance, required('networkInterface', call.query.get('networkInterface')));
    return replacing(instance, instance.nics.with(instance.nics.indexOf(nic), edit(call, nic, instance)));
  });
}

/** A merge patch: what the body leaves out stays, and an empty list clears. */
function patchNic(call: Call, nic: Nic, instance: Instance): Nic {
  const { settings } = call.cloud;
  const body = schemas.parse(schemas.networkInterface, call.bytes);
  checkFingerprint(
    'network interface',
    required('resource.fingerprint', body.fingerprint),
    nicFingerprint(settings, instance, nic),
  );
  for (const field of ['nicType', 'queueCount'] as const) {
    if (body[field] && body[field] !== nic[field]) throw unchangeable(field, body[field]);
  }
  const subnet =
    body.network || body.subnetwork || body.networkAttachment ? findSubnet(call, body) : nic.subnet;
  const moves = subnet !== nic.subnet;
  if (moves && (body.networkAttachment ?? nic.networkAttachment))
    throw unchangeable('networkAttachment', body.networkAttachment);
  const readdresses = !moves && Boolean(body.networkIP) && body.networkIP !== nic.networkIP;
  if (readdresses && !settings.changesNetworkIp) throw unchangeable('networkIP', body.networkIP);
  if ((moves || readdresses) && !isStopped(instance)) throw notReady(instance.path);

  const stackType = body.stackType ?? nic.stackType;
  const keepsIpv6 = !moves && stackType !== 'IPV4_ONLY';
  const next = readNic(
    call,
    {
      subnetwork: subnet.path,
      stackType,
      networkIP: body.networkIP || (moves ? undefined : nic.networkIP),
      ipv6Address: body.ipv6Address || (keepsIpv6 ? nic.ipv6Address : undefined),
      aliasIpRanges: body.aliasIpRanges ?? nic.aliases,
      ipv6AccessConfigs: body.ipv6AccessConfigs,
    },
    instance,
  );
  const ipv6Access = keepsIpv6 ? nic.ipv6Access : undefined;
  const wantedIpv6 = body.ipv6AccessConfigs?.[0]?.externalIpv6 && next.ipv6Access?.address;
  if (ipv6Access && wantedIpv6 && wantedIpv6 !== ipv6Access.address)
    throw unchangeable('ipv6AccessConfigs', wantedIpv6);
  if (!moves && addsAny(nic, next) && addsAny(next, nic)) {
    throw badRequest('Cannot simultaneously add and remove alias IP ranges.');
  }
  const { nicType, queueCount, networkAttachment, access } = nic;
  return {
    ...next,
    nicType,
    queueCount,
    networkAttachment,
    access,
    ipv6Access: ipv6Access ?? next.ipv6Access,
  };
}

function addsAny(before: Nic, after: Nic): boolean {
  return after.aliases.some(
    (alias) => !before.aliases.some(({ ipCidrRange }) => ipCidrRange === alias.ipCidrRange),
  );
}

/** Only the PTR record can change. */
function updateAccess({ bytes, cloud }: Call, nic: Nic): Nic {
  const body = schemas.parse(schemas.accessConfig, bytes);
  const isIpv6 =
    body.type === 'DIRECT_IPV6' || (body.name !== undefined && body.name === nic.ipv6Access?.name);
  const present = isIpv6 ? nic.ipv6Access : nic.access;
  if (!present || (body.name && body.name !== present.name))
    throw invalid('resource.name', body.name, 'No such access config.');
  if (body.natIP && body.natIP !== present.address) throw unchangeable('natIP', body.natIP);
  if (body.networkTier && body.networkTier !== present.networkTier)
    throw unchangeable('networkTier', body.networkTier);
  if (!isIpv6) return { ...nic, access: { ...present, ...readPtr(body) } };
  if (!cloud.settings.changesIpv6AccessConfig) throw unchangeable('type', 'DIRECT_IPV6');
  return { ...nic, ipv6Access: { ...present, publicPtrDomainName: body.publicPtrDomainName || undefined } };
}

function setSecurityPolicy(call: Call, instance: Instance): Work {
  const { networkInterfaces = [], securityPolicy: url } = schemas.parse(
    schemas.setSecurityPolicy,
    call.bytes,
  );
  const policy = url ? reference(call, 'securityPolicy', url, 'securityPolicies', REGIONAL) : undefined;
  if (policy && !SECURITY_POLICIES.includes(policy.name)) throw missing('securityPolicy', policy.path);
  required('networkInterfaces', networkInterfaces[0]);
  const chosen = networkInterfaces.map((name) => nicNamed(instance, name));
  const nics = instance.nics.map((nic) => {
    if (!chosen.includes(nic)) return nic;
    if (!nic.access && !nic.ipv6Access)
      throw badRequest('A security policy needs an interface with an access config.');
    const [access, ipv6Access] = [nic.access, nic.ipv6Access].map(
      (each) => each && { ...each, securityPolicy: policy?.path },
    );
    return { ...nic, access, ipv6Access };
  });
  return replacing(instance, nics);
}

export const interfaceRoutes: ComputeRoutes = {
  'PATCH /instances/:name/updateNetworkInterface': onNic('updateNetworkInterface', patchNic),
  'POST /instances/:name/updateAccessConfig': onNic('updateAccessConfig', updateAccess),
  'POST /instances/:name/addAccessConfig': onNic('addAccessConfig', (call, nic) => {
    if (nic.access) throw badRequest('At most one access config currently supported.');
    return { ...nic, access: readAccess(call, schemas.parse(schemas.accessConfig, call.bytes)) };
  }),
  'POST /instances/:name/deleteAccessConfig': onNic('deleteAccessConfig', ({ query }, nic) => {
    const name = required('accessConfig', query.get('accessConfig'));
    if (name !== nic.access?.name) throw invalid('accessConfig', name, 'No such access config.');
    return { ...nic, access: undefined };
  }),
  'POST /instances/:name/setSecurityPolicy': action(
    'setSecurityPolicy',
    RUNNING_OR_STOPPED,
    setSecurityPolicy,
  ),
};
