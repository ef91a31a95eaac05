/** The steps that make a VM. */
import type { Step } from '../../../api/operation.ts';
import type { Inheritance } from '../../shared/edits.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import type { Plug } from '../actions/disks.ts';
import { createVm, type CreateArgs } from '../actions/lifecycle.ts';
import { isAttached, ownDisks, wasEverUsed, type KnownDisk } from '../dependents.ts';
import { locate, zoneOf, zonePath } from '../paths.ts';
import type { Instance, NicSettings } from '../resources.ts';
import { guarding } from './access.ts';
import { newBootDisk, originOf } from './boot.ts';
import type { Diff } from './diff.ts';
import { checkNewVm, checkScheduling } from './limits.ts';
import { wantedSsds } from './machine.ts';
import { matchNics, wantedPolicy } from './nics.ts';
import { bootSlot, dataSlots, hasType, plugFor, provide, readying, settingAside } from './provide.ts';
import { withSettings } from './settings.ts';

export interface NewNic {
  settings: NicSettings;
  /** GCE takes it only once the VM exists. */
  securityPolicy?: string;
}

/** What a new VM gets from the one that it replaces. */
export interface Legacy {
  settings: Partial<Instance>;
  labels: Record<string, string>;
  tags: string[];
  metadata?: Inheritance;
  /** All of the new VM's interfaces. */
  nics: NewNic[];
  /** Others' disks. */
  plugs: Plug[];
  bootDisk?: KnownDisk;
  /** The paths of the disks that are erased with the old VM. */
  erased: string[];
}

export interface Construction {
  /** They need nothing that an old VM holds, and GCE may yet refuse them. */
  preparations: Step[];
  steps: Step[];
}

function noLegacy(diff: Diff): Legacy {
  const listed = matchNics(diff).pairings.map((pairing) => ({
    settings: pairing.wanted,
    securityPolicy: wantedPolicy(diff, pairing),
  }));
  const nics =
    listed.length > 0
      ? listed
      : [{ settings: { network: locate('networks', 'default', diff.observed.place) } }];
  return { settings: {}, labels: {}, tags: [], nics, plugs: [], erased: [] };
}

/** A boot disk of ours that outlives its VM serves the next one, if it is still what the spec asks for. */
function bootPlan(diff: Diff, legacy: Legacy): Construction & Pick<CreateArgs, 'boot'> {
  const { observed } = diff;
  const slot = bootSlot(observed);
  const survivors = ownDisks(observed, BOOT_DISK).filter(
    (disk) => wasEverUsed(disk) && !legacy.erased.includes(disk.path),
  );
  const fitting = survivors.filter(
    (disk) =>
      originOf(disk) === observed.source?.path &&
      hasType(disk, slot.type) &&
      zoneOf(disk.path) === observed.place.zone,
  );
  const reused = fitting.find((disk) => isAttached(observed, disk)) ?? fitting.at(-1);
  const steps = survivors.filter((disk) => disk !== reused).map(settingAside);

  const autoDelete = slot.diskId === undefined && (slot.deleteWithInstance ?? true);
  const existing = reused ? readying(diff, slot, reused) : slot.diskId !== undefined && provide(diff, slot);
  if (!existing)
    return { preparations: [], steps, boot: { make: newBootDisk(diff, legacy.bootDisk), autoDelete } };
  return { preparations: existing.steps, steps, boot: { disk: existing.ref, boot: true, autoDelete } };
}

function localSsds(diff: Diff): object[] {
  const { count, kind } = wantedSsds(diff);
  const initializeParams = { diskType: locate('diskTypes', 'local-ssd', diff.observed.place) };
  return Array.from({ length: count }, () => ({
    type: 'SCRATCH',
    interface: kind,
    autoDelete: true,
    initializeParams,
  }));
}

export function construction(diff: Diff, legacy = noLegacy(diff)): Construction {
  const { intent, place, source } = diff.observed;
  const { spec } = intent;
  const settings = withSettings(diff, legacy.settings);
  checkNewVm(diff);
  checkScheduling(diff, settings);
  if (source?.field === 'image' && source.path) diff.pins.image = source.path;

  const { boot, ...booting } = bootPlan(diff, legacy);
  const data = dataSlots(diff.observed).map((slot) => ({ slot, ...provide(diff, slot) }));
  const name = spec.name ?? intent.objectName;
  const instance = {
    ...settings,
    name,
    labels: { ...legacy.labels, ...spec.labels },
    tags: { items: [...new Set([...legacy.tags, ...(spec.tags ?? [])])] },
    networkInterfaces: legacy.nics.map((nic) => nic.settings),
  };
  const creating = createVm.step(
    {
      zone: zonePath(place),
      version: settings.scheduling?.maintenanceInterval === undefined ? 'v1' : 'beta',
      instance,
      boot,
      plugs: [...data.map(({ slot, ref }) => plugFor(slot, ref)), ...legacy.plugs],
      localSsds: localSsds(diff),
      inherits: legacy.metadata,
    },
    {
      summary: `create the VM ${name}`,
      effect: 'createsVm',
      once: true,
      carries: ['userData'],
      inherits: legacy.metadata?.keys,
    },
  );
  const policies = legacy.nics.flatMap(({ securityPolicy }, index) =>
    securityPolicy === undefined ? [] : [guarding(`nic${index}`, securityPolicy)],
  );
  return {
    preparations: [...data.flatMap(({ steps }) => steps), ...booting.preparations],
    steps: [...booting.steps, creating, ...policies],
  };
}
