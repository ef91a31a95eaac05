/** Whether IEC would sell the new VM. A replacement has to know before it deletes the old one. */
import { found } from '../../../plan/lookup.ts';
import { pick } from '../../shared/names.ts';
import type { Diff, Supply } from '../observe.ts';
import type { Flavor, Quota } from '../resources.ts';

const OFF_SALE: Record<string, string | undefined> = {
  sellout: 'sold out',
  abandon: 'withdrawn',
  offline: 'offline',
};

export function checkOnSale(diff: Diff, field: string, what: string, status = ''): void {
  const state = OFF_SALE[status.toLowerCase()];
  if (state) diff.obstruct(field, 'ReferenceNotFound', `${what} is ${state}. Wait for it, or name another.`);
}

export function flavorOfNewVm(diff: Diff, { flavors }: Supply): Flavor | undefined {
  const { vm, intent, site } = diff.observed;
  const text = intent.spec.machineType ?? (vm?.raw.flavor?.id || vm?.raw.flavor?.name);
  if (!text) {
    diff.unsupported('machineType', 'a new VM needs one.');
    return undefined;
  }
  const flavor = diff.need('machineType', pick(`${found(site)?.name ?? 'IEC'} flavor`, text, flavors));
  checkOnSale(diff, 'machineType', `the flavor ${text}`, flavor?.os_extra_specs?.['cond:operation:status']);
  return flavor;
}

/** What a VM takes of the account's quotas. */
export interface Footprint {
  flavor: Pick<Flavor, 'vcpus' | 'ram'> | undefined;
  volumes: { size?: number }[];
  publicIps: number;
  edgeClouds: number;
}

/** By IEC's types of quota. NaN stands for what it does not tell. */
function amountsOf({
  flavor,
  volumes,
  publicIps,
  edgeClouds,
}: Footprint): Record<string, number | undefined> {
  return {
    instance: 1,
    edgeclouds: edgeClouds,
    vcpu: Number(flavor?.vcpus || NaN),
    ram: Number(flavor?.ram || NaN),
    volume: volumes.length || NaN,
    gigabyte: volumes.reduce((sum, { size = NaN }) => sum + size, 0) || NaN,
    publicIp: publicIps,
  };
}

/** `old` is the VM that is deleted first. A quota whose sum cannot be worked out is left for IEC to judge. */
export function checkQuotas(
  diff: Diff,
  quotas: Quota[],
  wanted: Footprint,
  old: Footprint | undefined,
): void {
  const [needs, frees] = [amountsOf(wanted), old && amountsOf(old)];
  for (const { type = '', quota = -1, used = 0 } of quotas) {
    const [need = 0, freed = 0] = [needs[type], frees?.[type]];
    // The unit of ram is not published. Only the old VM's share of what is used tells MiB from GiB.
    if (type === 'ram' && !old) continue;
    const more = (need - freed) / (type === 'ram' && used < freed ? 1024 : 1);
    if (quota >= 0 && need > 0 && used + more > quota) {
      const message = `the account uses ${used} of its ${quota} ${type}, and the new VM takes ${Math.max(more, 0)} more. Free some, or have the quota raised.`;
      diff.obstruct('machineType', 'QuotaExceeded', message);
    }
  }
}
