/**
 * The only copy that IEC makes is an image of a system disk, and its only marker is the name, which no call changes. It is
 * `dv-`, the ids and hashes in base64url, the snapshot's name, and the instance's if there is room. It is a stored format.
 */
import { CAUSES } from '../../api/operation.ts';
import { BOOT_DISK } from '../../plan/disks/roles.ts';
import { HASHED, hashedName } from '../../plan/owner.ts';
import type { CopyMarker } from '../../plan/snapshots/model.ts';

/** IEC states no limit. This is that of Huawei's other images. */
const LONGEST_NAME = 128;
const NAME = /^dv-([-\w]{43})-([-.a-z0-9]+)(?:_([-.a-z0-9]+))?$/;

/** The instance, the cluster, the id, the image, the user data, and a digit each for the cause, the consistency and the omissions. */
const PACKED = /^(.{24})(.{8})(.{12})(.{8})(.{8})(.)(.)(.)/;
const NO_HASH = '00000000';

const hashOf = (text: string | undefined) =>
  text === undefined ? NO_HASH : (text.startsWith(HASHED) ? text : hashedName(text)).slice(HASHED.length);

export function imageNameOf({
  owner,
  id,
  name,
  instance,
  builtFrom,
  cause,
  consistency,
  omitted,
}: CopyMarker): string {
  const hashes = [
    owner.instance,
    hashOf(owner.cluster),
    id,
    hashOf(builtFrom.image),
    hashOf(builtFrom.userData),
  ];
  const digits = [CAUSES.indexOf(cause), Number(consistency === 'Stopped'), Number(omitted.length > 0), 0];
  const short = `dv-${Buffer.from([...hashes, ...digits].join(''), 'hex').toString('base64url')}-${name}`;
  const long = `${short}_${instance ?? ''}`;
  return long.length <= LONGEST_NAME ? long : short;
}

/** It has no room for `keepFor`, so a copy that is found again never expires. */
export function markerInImageName(
  imageName: string,
  createdAt = new Date(0).toISOString(),
): CopyMarker | undefined {
  const [, packed = '', name, instance] = NAME.exec(imageName) ?? [];
  const [, hash = '', cluster = '', id = '', image, userData, cause, stopped, omits] =
    PACKED.exec(Buffer.from(packed, 'base64url').toString('hex')) ?? [];
  const known = CAUSES[Number(cause)];
  if (name === undefined || !known) return undefined;
  const hashed = (text = NO_HASH) => (text === NO_HASH ? undefined : HASHED + text);
  return {
    ...{ id, name, instance, cause: known, takenAt: createdAt, keepFor: undefined, count: 1 },
    owner: { instance: hash, namespace: '', cluster: HASHED + cluster },
    consistency: stopped === '1' ? 'Stopped' : 'Crash',
    omitted: omits === '1' ? ['data disks or public IPs'] : [],
    builtFrom: { image: hashed(image), userData: hashed(userData) },
    disk: { role: BOOT_DISK },
  };
}

/** Only `restoreFrom` reaches such an image, which keeps a tenant from booting another's disk. */
export const isCopyName = (imageName = '') => markerInImageName(imageName) !== undefined;
