/** The steps that make a VM. */
import type { SchedulerHints } from '../../../api/openstack.ts';
import type { Construction, NewVmDisks } from '../../../plan/disks/creation.ts';
import { entryField } from '../../../plan/fields.ts';
import { found } from '../../../plan/lookup.ts';
import { creatingVm } from '../../shared/actions.ts';
import { createServer } from '../actions/build.ts';
import { setTags } from '../actions/settings.ts';
import { LAST_WITH_PERSONALITY, SINCE } from '../features.ts';
import { checkImageFits, refuseVolumeSnapshot } from './boot.ts';
import { devicesOf } from './create-disks.ts';
import { planNetwork } from './create-network.ts';
import type { Diff } from './diff.ts';
import { checkLimits } from './limits.ts';
import { checkShelving } from './machine.ts';

function hintsOf({ additionalProperties, buildNearHostIP, ...hints }: SchedulerHints): object {
  const [address, prefix] = buildNearHostIP?.split('/') ?? [];
  const known = {
    group: hints.group,
    different_host: hints.differentHost,
    same_host: hints.sameHost,
    query: hints.query,
    target_cell: hints.targetCell,
    different_cell: hints.differentCell,
    build_near_host_ip: address,
    cidr: prefix && `/${prefix}`,
  };
  const set = Object.entries(known).filter(([, value]) => value !== undefined);
  return { ...additionalProperties, ...Object.fromEntries(set) };
}

/** Where a new VM replaces another, the observed server is that other. */
export function construct(diff: Diff, disks: NewVmDisks): Construction {
  const { observed, intent } = diff;
  const { target } = observed;
  const { spec } = intent;
  const { openstack = {}, tags = [] } = spec;
  checkLimits(diff);
  checkComplete(diff, disks);

  const flavor = diff.need('machineType', target.flavor);
  const image = disks.boot ? found(target.image) : diff.need('image', target.image);
  diff.need('keyPair', target.keyPair);
  diff.need(spec.zone === undefined ? 'openstack.zoneHint' : 'zone', target.zone);
  diff.need('openstack.schedulerHints', target.serverGroup);
  if (image) diff.pins.image = image.id;
  if (image && !disks.boot) refuseVolumeSnapshot(diff, image);
  if (image && flavor) checkImageFits(diff, image, flavor, disks.boot && Infinity);
  if (flavor) {
    diff.pins.machineType = observed.microversion < SINCE.flavorDetails ? flavor.id : flavor.name;
    diff.demand({ field: 'machineType', instances: 1, cores: flavor.vcpus, ram: flavor.ram });
    checkShelving(diff, flavor['OS-FLV-EXT-DATA:ephemeral']);
  }

  const devices = devicesOf(diff, disks);
  const network = planNetwork(diff);
  const microversion = openstack.personality?.length
    ? Math.min(observed.microversion, LAST_WITH_PERSONALITY)
    : observed.microversion;
  const tagsLater = tags.length > 0 && microversion < SINCE.tagsOnCreate;
  // A successor's spec holds others' metadata too, whose values must not be stored.
  const entries = Object.entries(spec.metadata ?? {});
  const inherits = entries
    .map(([key]) => key)
    .filter((key) => !(entryField('metadata', key) in intent.asked));
  const server = {
    name: spec.name ?? intent.objectName,
    description: spec.description || undefined,
    hostname: spec.hostname,
    flavorRef: flavor?.id,
    imageRef: disks.boot ? undefined : image?.id,
    availability_zone: spec.zone ?? openstack.zoneHint,
    key_name: spec.keyPair,
    config_drive: openstack.configDrive,
    metadata: Object.fromEntries(entries.filter(([key]) => !inherits.includes(key))),
    tags: tags.length > 0 && !tagsLater ? tags : undefined,
    security_groups: network.groups?.map((id) => ({ name: id })),
  };
  const hints = openstack.schedulerHints && hintsOf(openstack.schedulerHints);
  const create = createServer.step(
    { microversion, server, networks: network.networks, devices, hints, inherits },
    creatingVm(inherits, 'adminPassword'),
  );
  return {
    before: network.steps.filter((step) => diff.independent.has(step)),
    create: [...network.steps.filter((step) => !diff.independent.has(step)), create],
    after: tagsLater ? [setTags.step({ add: tags, remove: [] }, { summary: 'tag the VM' })] : [],
  };
}

/** The manifest of an adopted VM may leave out what a new one needs. */
function checkComplete(diff: Diff, { reusedBootDisk }: NewVmDisks): void {
  const { machineType, image, bootDisk } = diff.intent.spec;
  if (machineType === undefined) diff.unsupported('machineType', 'a new VM needs one. Set it.');
  if ((image ?? bootDisk?.diskId ?? bootDisk?.snapshotId ?? reusedBootDisk) === undefined) {
    diff.unsupported('image', 'a new VM needs something to boot. Set it, or bootDisk.diskId.');
  }
}
