import type { AccountSpec, Provider } from '../api/account.ts';
import type { HttpSettings } from '../http/client.ts';
import type { Cloud } from '../plan/cloud.ts';
import { Gce } from './gce/cloud.ts';
import { HuaweiIec } from './huawei-iec/cloud.ts';
import { OpenStack } from './openstack/cloud.ts';
import type { Impacts } from './shared/impacts.ts';
import {
  podTokenReader,
  type ReadPodToken,
  type WorkloadIdentitySettings,
} from './shared/workload-identity.ts';
import { Stackit } from './stackit/cloud.ts';
import { Yandex } from './yandex/cloud.ts';

interface AdapterClass {
  readonly impacts: Impacts;
  /** Terraform's resource for such a VM, and the attribute that holds its id or an alias of that. */
  readonly terraform: { type: string; idAttribute: string };
  new (
    account: AccountSpec,
    secret: Record<string, Uint8Array>,
    http: HttpSettings,
    readPodToken: ReadPodToken,
  ): Cloud;
}

export const ADAPTERS: Record<Provider, AdapterClass> = {
  OpenStack,
  GCE: Gce,
  Yandex,
  STACKIT: Stackit,
  HuaweiIEC: HuaweiIec,
};

const DEFAULT_REQUESTS_PER_SECOND = 50;

export function openCloud(
  account: AccountSpec,
  secret: Record<string, Uint8Array>,
  namespace: string,
  workloadIdentity: WorkloadIdentitySettings | undefined,
  http: HttpSettings,
): Cloud {
  const requestsPerSecond = account.limits?.requestsPerSecond ?? DEFAULT_REQUESTS_PER_SECOND;
  const readPodToken = podTokenReader(account, namespace, workloadIdentity);
  const Adapter = ADAPTERS[account.provider];
  return new Adapter(account, secret, { ...http, requestsPerSecond }, readPodToken);
}
