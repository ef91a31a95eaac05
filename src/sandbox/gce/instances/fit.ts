/** The rules that span several parts of an instance. */
import { seriesOf, traitsOf } from '../compute/series.ts';
import type { Attachment, Config, Instance } from '../model.ts';
import { badRequest } from '../protocol/errors.ts';
import { lastSegment } from '../protocol/formats.ts';
import { isPreemptible } from './scheduling.ts';

type Parts = Pick<Instance, 'config' | 'disks' | 'nics'>;

const LARGEST_SUSPENDED_MB = 208 * 1024;

export const hasLocalSsd = (disks: Attachment[]) => disks.some(({ disk }) => !disk);

function isConfidential({ confidentialInstanceConfig: given }: Config): boolean {
  return given?.enableConfidentialCompute === true || given?.confidentialInstanceType !== undefined;
}

function refuseFirst(rules: [broken: unknown, why: string][]): void {
  const why = rules.find(([broken]) => broken)?.[1];
  if (why) throw badRequest(why);
}

export function checkFit({ config, disks, nics }: Parts): void {
  const { machineType, scheduling, minCpuPlatform, shieldedInstanceConfig: shielded } = config;
  const { enableNestedVirtualization, threadsPerCore, visibleCoreCount } =
    config.advancedMachineFeatures ?? {};
  const { name, cpus } = machineType;
  const series = seriesOf(machineType);
  const hasGpu = config.guestAccelerators.length > 0;
  const migrates = scheduling.onHostMaintenance === 'MIGRATE';
  const hasGvnic = nics.some(({ nicType }) => nicType === 'GVNIC');
  const external = nics.flatMap(({ access }) => access?.address ?? []);
  const { architecture, diskTypes, accelerator } = traitsOf(machineType);
  const boot = disks.find((each) => each.boot)?.disk;
  const bootLacks = (feature: string) => boot?.features.includes(feature) === false;
  const misfit = disks.find(({ disk }) => disk && !diskTypes.includes(lastSegment(disk.type)))?.disk;
  const stopsAtLimit = scheduling.maxRunDuration && scheduling.instanceTerminationAction === 'STOP';
  refuseFirst([
    [
      series === 'e2' && !migrates && !isPreemptible(scheduling),
      'e2 instances do not support onHostMaintenance=TERMINATE unless they are preemptible.',
    ],
    [
      series === 'e2' && minCpuPlatform,
      'Setting minimum CPU platform is not supported for the selected machine type.',
    ],
    [
      series === 'e2' && hasLocalSsd(disks),
      `[${name}, local-ssd] features are not compatible for creating instance.`,
    ],
    [
      minCpuPlatform && minCpuPlatform.startsWith('AMD') !== (series === 'n2d'),
      `The minimum CPU platform is not compatible with machine type ${name}.`,
    ],
    [
      enableNestedVirtualization && ['e2', 'n2d'].includes(series),
      `Nested virtualization is not supported for machine type ${name}.`,
    ],
    [
      hasGpu && series !== 'n1' && !accelerator,
      `[${name}, guest accelerators] features are not compatible for creating instance.`,
    ],
    [hasGpu && migrates, 'Instances with guest accelerators do not support live migration.'],
    [
      isConfidential(config) && series !== 'n2d',
      `Confidential Instance Config is not supported for machine type ${name}.`,
    ],
    [
      isConfidential(config) && migrates && minCpuPlatform !== 'AMD Milan',
      'Confidential instances need onHostMaintenance=TERMINATE.',
    ],
    [threadsPerCore && ![1, 2].includes(threadsPerCore), 'Threads per core must be 1 or 2.'],
    [
      visibleCoreCount && (visibleCoreCount < 0 || visibleCoreCount > cpus / 2),
      `Visible core count must not exceed the cores of machine type ${name}.`,
    ],
    [
      shielded?.enableIntegrityMonitoring && !shielded.enableVtpm,
      'Integrity monitoring needs vTPM to be enabled.',
    ],
    [
      shielded && bootLacks('UEFI_COMPATIBLE'),
      'Shielded VM Config can only be set when using a UEFI-compatible disk.',
    ],
    [misfit, `${lastSegment(misfit?.type ?? '')} disk type cannot be used by ${name} machine type.`],
    [
      boot?.architecture && boot.architecture !== architecture,
      `Requested boot disk architecture (${boot?.architecture ?? ''}) is not compatible with machine type architecture (${architecture}).`,
    ],
    [hasGvnic && bootLacks('GVNIC'), 'NicType GVNIC needs a boot disk with the GVNIC guest OS feature.'],
    [
      config.networkPerformanceConfig?.totalEgressBandwidthTier === 'TIER_1' && !hasGvnic,
      'TIER_1 egress bandwidth needs a GVNIC interface.',
    ],
    [
      nics.length > Math.min(Math.max(cpus, 2), 10),
      `Machine type ${name} does not support ${nics.length} network interfaces.`,
    ],
    [
      new Set(nics.map(({ subnet }) => subnet)).size < nics.length,
      'Subnetworks must be distinct for NICs attached to a VM.',
    ],
    [new Set(external).size < external.length, 'An external IP address can serve only one interface.'],
    [
      stopsAtLimit && hasLocalSsd(disks) && !scheduling.onInstanceStopAction?.discardLocalSsd,
      'An instance with Local SSD that stops at its run limit needs onInstanceStopAction.discardLocalSsd.',
    ],
  ]);
}

export function checkSuspendable({ config, disks }: Parts): void {
  refuseFirst([
    [config.guestAccelerators.length > 0, 'Suspend is not supported for instances with guest accelerators.'],
    [isConfidential(config), 'Suspend is not supported for Confidential VMs.'],
    [
      config.machineType.memoryMb > LARGEST_SUSPENDED_MB,
      'Suspend is not supported for more than 208 GB of memory.',
    ],
    [
      disks.some(({ hasCustomerKey }) => hasCustomerKey),
      'Suspend is not supported with customer-supplied encryption keys.',
    ],
  ]);
}
