import type { ResourceRef } from '../../plan/cloud.ts';
import { found } from '../../plan/lookup.ts';
import type { Owner } from '../../plan/owner.ts';
import { isMarkedBy } from '../shared/markers.ts';
import { isUuid } from './directory.ts';
import { descriptionMarker } from './markers.ts';
import { readPort } from './ports.ts';
import type { Sources } from './resolve.ts';
import { readVolume } from './volumes.ts';

/** A port's name will not do, since it could come to mean another's. */
export async function wasMadeFor(
  { api, directory }: Sources,
  owner: Owner,
  { kind, id }: ResourceRef,
): Promise<boolean> {
  if (kind === 'address')
    return found(await directory.floatingIp(id))?.description === descriptionMarker(owner);
  if (!isUuid(id)) return false;
  if (kind === 'port') return (await readPort(api, id))?.description === descriptionMarker(owner);
  return isMarkedBy((await readVolume(api, id))?.metadata, owner);
}
