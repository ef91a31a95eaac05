/** A replacement: the old VM is deleted only once all that can be checked of the new one has been. */
import type { InstanceSpec } from '../../../api/instance-spec.ts';
import type { Removal } from '../../../plan/cloud.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import { withoutMarker } from '../../shared/markers.ts';
import { hasTag } from '../actions/settings.ts';
import { PASSWORD_KEY } from '../markers.ts';
import { isAttached, rootVolume } from '../observe.ts';
import { bootsFromVolume } from '../resolve.ts';
import { reusableBootVolume } from './create-disks.ts';
import { creationSteps } from './create.ts';
import { isDoomedBootVolume, removal } from './delete.ts';
import type { VmDiff } from './diff.ts';
import { formerVolume } from './disks.ts';
import { isOwnBootVolume } from './losses.ts';
import { remarking } from './take-over.ts';
import { settingAside, volumeOf } from './volumes.ts';

/** The spec, with what it leaves unmanaged taken over from the present VM. */
export function successorSpec(diff: VmDiff): InstanceSpec {
  const { observed, intent } = diff;
  const { server, flavor } = observed;
  const { spec } = intent;
  const { raw } = server;
  const inherit = <T>(field: string, value: T | null | undefined) =>
    diff.isRemoved(field) ? undefined : (value ?? undefined);
  const isGone = (collection: string, key: string) => diff.isRemoved(entryField(collection, key));

  const { [PASSWORD_KEY]: password, ...metadata } = withoutMarker(server.metadata);
  const group = inherit('openstack.schedulerHints', raw.server_groups?.[0]);
  return {
    ...spec,
    ...successorBoot(diff),
    name: spec.name ?? raw.name,
    description: spec.description ?? inherit('description', raw.description),
    machineType: spec.machineType ?? flavor.id ?? flavor.name,
    keyPair: spec.keyPair ?? inherit('keyPair', raw.key_name),
    metadata: {
      ...Object.fromEntries(Object.entries(metadata).filter(([key]) => !isGone('metadata', key))),
      ...spec.metadata,
    },
    tags: [
      ...(spec.tags ?? []),
      ...server.tags.filter((tag) => !isGone('tags', tag) && !hasTag({ tags: spec.tags ?? [] }, tag)),
    ],
    openstack: {
      zoneHint: server.zone,
      configDrive: Boolean(raw.config_drive) || undefined,
      schedulerHints: group === undefined ? undefined : { group },
      ...spec.openstack,
    },
  };
}

function successorBoot({ observed, intent: { spec } }: VmDiff): Pick<InstanceSpec, 'image' | 'bootDisk'> {
  const { image, bootDisk } = spec;
  const root = rootVolume(observed);
  if ((bootDisk?.diskId ?? bootDisk?.snapshotId) !== undefined) return {};
  if (image === undefined)
    return root ? { bootDisk: { ...bootDisk, diskId: root.id } } : { image: observed.server.imageId };
  if (!root) return {};
  const size = bootsFromVolume(spec) ? {} : { sizeGiB: root.size };
  return { bootDisk: { type: root.volume_type ?? undefined, ...bootDisk, ...size } };
}

/** `diff` is for the successor's spec. The obstacles and demands of the new VM end up on it. */
export function replacement(diff: VmDiff): Removal {
  const { observed, intent } = diff;
  const { flavor, target } = observed;
  const root = rootVolume(observed);
  const isRootNeeded = root !== undefined && intent.spec.bootDisk?.diskId === root.id;
  const doomed = root && !isRootNeeded && isDoomedBootVolume(observed, root) ? [root] : [];
  const bootVolume = reusableBootVolume(diff, doomed);

  const names = [...removedKeys(intent, 'dataDisks'), ...target.dataDisks.map(({ name }) => name)];
  const accountedFor = [
    root,
    bootVolume,
    ...target.dataDisks.map((disk) => volumeOf(observed, disk)),
    ...names.map((name) => formerVolume(diff, entryField('dataDisks', name), name)),
  ];
  const inherited = observed.volumes.filter(
    (volume) => isAttached(observed, volume) && !accountedFor.some((other) => other?.id === volume.id),
  );

  const old = removal(observed, flavor, doomed, true);
  diff.demand({ field: 'machineType', instances: -1, cores: -(flavor.vcpus ?? 0), ram: -(flavor.ram ?? 0) });
  for (const { size } of doomed) diff.demand({ field: 'bootDisk', volumes: -1, gigabytes: -size });
  const isRetired =
    root && isOwnBootVolume(observed, root) && doomed.length === 0 && bootVolume?.id !== root.id;

  // A boot volume that Cinder will not delete, as for its snapshots, must not leave us with no VM.
  const removing = old.steps.map((step) =>
    step.erases && !step.effect ? { ...step, optional: true } : step,
  );
  // What the cloud may yet refuse is made while the old VM still runs.
  const creating = creationSteps(diff, bootVolume, inherited);
  const steps = [
    ...remarking(observed),
    ...creating.filter((step) => diff.independent.has(step)),
    ...removing,
    ...(isRetired ? [settingAside(root)] : []),
    ...creating.filter((step) => !diff.independent.has(step)),
  ];
  return { ...old, steps };
}
