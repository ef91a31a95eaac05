import type { AccountSpec, Provider } from '../api/account.ts';
import type { HttpSettings } from '../http/client.ts';
import type { Cloud } from '../plan/cloud.ts';
import { gce } from './gce/cloud.ts';
import { huaweiIec } from './huawei-iec/cloud.ts';
import { openstack } from './openstack/cloud.ts';
import type { Adapter } from './shared/adapter.ts';
import { podTokenReader, type WorkloadIdentitySettings } from './shared/workload-identity.ts';
import { stackit } from './stackit/cloud.ts';
import { yandex } from './yandex/cloud.ts';

export const ADAPTERS: Record<Provider, Adapter> = {
  OpenStack: openstack,
  GCE: gce,
  Yandex: yandex,
  STACKIT: stackit,
  HuaweiIEC: huaweiIec,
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
  return ADAPTERS[account.provider].open({
    account,
    secret,
    http: { ...http, requestsPerSecond },
    readPodToken,
  });
}
