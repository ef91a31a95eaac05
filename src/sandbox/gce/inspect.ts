/** What the cloud holds, as plain data with short names, for tests and the sandbox. */
import type { Cloud } from './cloud.ts';
import { instanceView } from './instances/views.ts';
import { REGION, ZONES, type Disk, type Instance, type Project } from './model.ts';
import { lastSegment } from './protocol/formats.ts';

export type ProjectFacts = ReturnType<typeof projectFacts>;
export type InstanceFacts = ReturnType<typeof instanceFacts>;
export type DiskFacts = ReturnType<typeof diskFacts>;

export function projectFacts({ name, number, serviceAccounts, reserved }: Project) {
  const ofTier = (wanted: string) =>
    [...reserved].filter(([, tier]) => tier === wanted).map(([address]) => address);
  return {
    name,
    number,
    region: REGION,
    zones: ZONES,
    serviceAccounts: { ...serviceAccounts },
    reservedAddresses: { premium: ofTier('PREMIUM'), standard: ofTier('STANDARD') },
  };
}

export function instanceFacts(cloud: Cloud, instance: Instance) {
  const { id, name, status, boots, config } = instance;
  return structuredClone({
    id,
    name,
    zone: lastSegment(instance.scope),
    status,
    /** The type of the operation in flight. */
    operation: instance.operation?.type,
    /** Starts and resets, but not resumes. */
    boots,
    machineType: config.machineType.name,
    image: instance.disks.find(({ boot }) => boot)?.disk?.image?.name,
    labels: config.labels,
    tags: config.tags,
    metadata: Object.fromEntries(config.metadata.map(({ key, value }) => [key, value ?? ''])),
    /** As the beta API shows it, but with unordered lists sorted and empty ones present. */
    resource: instanceView({ cloud, version: 'beta' }, instance, 0),
  });
}

export function diskFacts(disk: Disk) {
  const { id, name, status, sizeGb } = disk;
  return {
    id,
    name,
    zone: lastSegment(disk.scope),
    status,
    sizeGb,
    type: lastSegment(disk.type),
    image: disk.image?.name,
    snapshot: disk.snapshot?.name,
    labels: { ...disk.labels },
    users: [...disk.users].map((user) => user.name),
  };
}
