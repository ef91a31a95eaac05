import type { Routes } from '../../simulator/router.ts';
import type { Reply } from '../../simulator/service.ts';
import { ok, type Call } from '../call.ts';
import { refuse, refuseByPolicy } from '../errors.ts';
import type { Guest } from './model.ts';

const MAX_METADATA_ITEMS = 128;
const PERSONALITY = { files: 5, pathBytes: 255, contentBytes: 10_240 };
const RESOURCES = ['cores', 'instances', 'ram'] as const;

type Amounts = Record<(typeof RESOURCES)[number], number>;

export const limitRoutes: Routes<Call> = {
  'GET /limits': limits,
  'GET /os-quota-sets/:project': (call, id) => quotaSet(call, id, (limit) => limit),
  'GET /os-quota-sets/:project/detail': (call, id) =>
    quotaSet(call, id, (limit, in_use) => ({ limit, in_use, reserved: 0 })),
};

function allowed({ cloud, projectId }: Call): Amounts {
  const { cores = -1, instances = -1, ramMiB = -1 } = cloud.quotasOf(projectId);
  return { cores, instances, ram: ramMiB };
}

/** Shelved, soft-deleted and failed servers all count. */
function used({ cloud, projectId }: Call): Amounts {
  const total = { cores: 0, instances: 0, ram: 0 };
  for (const { gone, flavor } of cloud.compute.servers.ownedBy(projectId)) {
    if (gone) continue;
    total.cores += flavor.vcpus;
    total.instances += 1;
    total.ram += flavor.ramMiB;
  }
  return total;
}

export function checkQuota(call: Call, requested: Amounts): void {
  const limit = allowed(call);
  const limited = RESOURCES.filter((name) => limit[name] >= 0 && requested[name] > 0);
  if (limited.length === 0) return;
  const usage = used(call);
  const over = limited.filter((name) => usage[name] + requested[name] > limit[name]);
  if (over.length === 0) return;
  const of = (amounts: Amounts) => over.map((name) => amounts[name]).join(', ');
  const names = over.join(', ');
  const figures = `Requested ${of(requested)}, but already used ${of(usage)} of ${of(limit)} ${names}`;
  refuse(403, `Quota exceeded for ${names}: ${figures}`);
}

export function checkMetadataQuota(metadata: Map<string, string> | undefined): void {
  if (metadata && metadata.size > MAX_METADATA_ITEMS) {
    refuse(403, `Maximum number of metadata items exceeds ${MAX_METADATA_ITEMS}`);
  }
}

export function checkPersonalityQuota(files: Guest['personality'] = []): void {
  if (files.length > PERSONALITY.files) refuse(403, 'Personality file limit exceeded');
  if (files.some(({ path }) => path.length > PERSONALITY.pathBytes)) {
    refuse(403, `Personality file path exceeds maximum ${PERSONALITY.pathBytes}`);
  }
  if (files.some(({ contents }) => contents.length > PERSONALITY.contentBytes)) {
    refuse(403, `Personality file content exceeds maximum ${PERSONALITY.contentBytes}`);
  }
}

function limits(call: Call): Reply {
  const limit = allowed(call);
  const usage = used(call);
  const absolute = {
    maxTotalInstances: limit.instances,
    maxTotalCores: limit.cores,
    maxTotalRAMSize: limit.ram,
    maxServerMeta: MAX_METADATA_ITEMS,
    maxTotalKeypairs: -1,
    maxServerGroups: -1,
    maxServerGroupMembers: -1,
    totalRAMUsed: usage.ram,
    totalCoresUsed: usage.cores,
    totalInstancesUsed: usage.instances,
    totalServerGroupsUsed: call.cloud.compute.groups.countOwnedBy(call.projectId),
    ...(call.version < 39 && { maxImageMeta: MAX_METADATA_ITEMS }),
    ...(call.version < 57 && {
      maxPersonality: PERSONALITY.files,
      maxPersonalitySize: PERSONALITY.contentBytes,
    }),
    ...(call.version < 36 && {
      maxTotalFloatingIps: -1,
      maxSecurityGroups: -1,
      maxSecurityGroupRules: -1,
      totalFloatingIpsUsed: 0,
      totalSecurityGroupsUsed: 0,
    }),
  };
  return ok({ limits: { rate: [], absolute } });
}

function quotaSet(call: Call, id: string, show: (limit: number, inUse: number) => unknown): Reply {
  if (id !== call.projectId) refuseByPolicy('os_compute_api:os-quota-sets:show');
  const limit = allowed(call);
  const usage = used(call);
  return ok({
    quota_set: {
      id,
      ...Object.fromEntries(RESOURCES.map((name) => [name, show(limit[name], usage[name])])),
      key_pairs: show(-1, 0),
      metadata_items: show(MAX_METADATA_ITEMS, 0),
      server_group_members: show(-1, 0),
      server_groups: show(-1, call.cloud.compute.groups.countOwnedBy(id)),
    },
  });
}
