/** The steps that remove a VM, and what goes with it. */
import type { Removal } from '../../../plan/cloud.ts';
import { planDeletion } from '../../../plan/disks/deletion.ts';
import { type Dependents } from '../dependents.ts';
import { storageOf } from '../storage.ts';
import { remarking } from './entries.ts';
import { nicDeletion } from './network.ts';
import { ownNics } from './nics.ts';
import { ownPublicIps, publicIpDeletion } from './public-ips.ts';

export function deletion(dependents: Dependents): Removal {
  const { intent, vm } = dependents;
  const nics = ownNics(dependents);
  const ports = Object.entries(intent.pins).flatMap(([field, id]) =>
    field.startsWith('networkInterfaces[') ? [id] : [],
  );
  const nicIds = [...nics.map(({ id }) => id), ...(vm?.nics.map(({ nicId }) => nicId) ?? []), ...ports];
  const cleanup = [
    ...ownPublicIps(dependents, nicIds).map(publicIpDeletion),
    ...nics.flatMap((nic) => nicDeletion(dependents, nic)),
  ];
  return planDeletion(storageOf(dependents), { marking: remarking(dependents), cleanup });
}
