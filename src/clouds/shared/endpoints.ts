import type { AccountSpec } from '../../api/account.ts';
import { isLoopback, type EndpointPolicy } from '../../http/endpoint-policy.ts';
import { CloudError } from '../../plan/errors.ts';

type EndpointName = keyof NonNullable<AccountSpec['endpoints']>;

export function refuseOtherEndpoints({ endpoints = {}, provider }: AccountSpec, known: string[]): void {
  const other = Object.keys(endpoints).find((name) => !known.includes(name));
  if (other === undefined) return;
  throw new CloudError(
    'endpointRefused',
    `spec.endpoints.${other}: ${provider} has no such service. It has ${known.join(', ')}.`,
  );
}

/**
 * The account's addresses over the vendor's own, with no slash at the end. The token of a workload identity is the
 * operator's and not the tenant's, so it goes only to `vendorDomains`, or to a test cloud on loopback.
 */
export function endpointsOf<Name extends EndpointName>(
  account: AccountSpec,
  defaults: Record<Name, string>,
  vendorDomains: string[],
  { allowLoopback }: EndpointPolicy,
): Record<Name, string> {
  refuseOtherEndpoints(account, Object.keys(defaults));
  const chosen = Object.entries(account.endpoints ?? {}).map(([name, address]) => {
    if (!URL.canParse(address))
      throw new CloudError('endpointRefused', `spec.endpoints.${name} is not a valid URL.`);
    const { protocol, hostname } = new URL(address);
    const isVendors =
      protocol === 'https:' && vendorDomains.some((domain) => `.${hostname}`.endsWith(`.${domain}`));
    if (account.credentials.workloadIdentity && !isVendors && !(allowLoopback && isLoopback(hostname))) {
      const allowed = vendorDomains.join(', ');
      throw new CloudError(
        'endpointRefused',
        `spec.endpoints.${name}: a workload identity is sent only over HTTPS to ${allowed}.`,
      );
    }
    return [name, address.replace(/\/+$/, '')] as const;
  });
  return { ...defaults, ...Object.fromEntries(chosen) };
}

/** For an API whose paths depend on its version, which is the last part of its root. */
export function checkApiVersion(compute: string, vendors: string): void {
  const version = vendors.slice(vendors.lastIndexOf('/'));
  if (!compute.endsWith(version))
    throw new CloudError(
      'endpointRefused',
      `spec.endpoints.compute must end in ${version}, as ${vendors} does.`,
    );
}
