/** Looks up what the interfaces name. GCE itself would tell only at the call, when part of the edit has been made. */

import type { NetworkInterface } from '../../api/instance-spec.ts';
import { interfaceFields, isEdited } from '../../plan/fields.ts';
import { Miss } from '../../plan/lookup.ts';
import { ifReadable } from '../shared/failures.ts';
import { NameCache } from '../shared/names.ts';
import * as is from '../shared/schema.ts';
import { Compute } from './client.ts';
import { isName, locate, type Kind } from './paths.ts';
import type { Dependents } from './storage.ts';

interface Reference {
  field: string;
  kind: Kind;
  noun: string;
  text: string | undefined;
}

export function referencesOf(field: string, { network, subnet, gce }: NetworkInterface): Reference[] {
  return [
    { field, kind: 'networks', noun: 'network', text: network },
    { field, kind: 'subnetworks', noun: 'subnet', text: subnet },
    {
      field: `${field}.gce.networkAttachment`,
      kind: 'networkAttachments',
      noun: 'network attachment',
      text: gce?.networkAttachment,
    },
    {
      field: `${field}.gce.securityPolicy`,
      kind: 'securityPolicies',
      noun: 'security policy',
      text: gce?.securityPolicy,
    },
  ];
}

/** The right to use a network does not bring the right to read it, as on a Shared VPC. Then the call has to tell. */
async function isMissing(api: Compute, path: string): Promise<boolean> {
  return (await ifReadable(api.find(path, is.nothing).then((thing) => thing === undefined))) ?? false;
}

/** For a VM that exists, only what has been edited is looked up. */
export async function findMissingReferences(
  { api, cache }: { api: Compute; cache: NameCache },
  { intent, place }: Dependents,
  isForNewVm: boolean,
): Promise<[field: string, Miss][]> {
  if (!isName(place.zone)) return [];
  // An edit of the zone brings subnets of another region, which the successor's lookup covers.
  const staysInZone = (intent.spec.zone ?? place.zone) === place.zone;
  const lookups = interfaceFields(intent.spec)
    .flatMap(([field, nic]) => referencesOf(field, nic))
    .filter(({ field }) => isForNewVm || (staysInZone && isEdited(intent, field)))
    .map(async ({ field, kind, noun, text }): Promise<[string, Miss][]> => {
      if (!text) return [];
      const path = locate(kind, text, place);
      const missing = await cache.get(
        `missing ${path}`,
        () => isMissing(api, path),
        (answer) => !answer,
      );
      return missing
        ? [[field, new Miss('ReferenceNotFound', `there is no ${noun} ${path}. Correct it, or create it.`)]]
        : [];
    });
  return (await Promise.all(lookups)).flat();
}
