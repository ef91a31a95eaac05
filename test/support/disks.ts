import { provider } from './cloud-names.ts';
import type { World } from './world.ts';

/** What someone else can see of a cloud's disks, and do to them. Ids are as `status.disks` spells them. */
export interface TestDisks {
  /** The part of a spec that has the VM boot from a disk which can outlive it. */
  bootDisk: object;
  /** An edit that takes a new VM in the same zone. */
  replacing: object;
  exists(id: string): Promise<boolean>;
  /** Those on the VM, the boot disk included. */
  on(vmId: string): Promise<string[]>;
  /** Replaces all of its labels or metadata, as some backup tools do. */
  overwriteMarker(id: string): Promise<unknown>;
  markerOf(id: string): Promise<Record<string, string>>;
  /** Makes a disk that the test means to stay, and attaches it. */
  attachNew(vmId: string): Promise<string>;
  /** Says that the test means the disk to outlive its objects. */
  keep(id: string): unknown;
}

/** Not for a cloud that lacks `givenDisks`. */
export async function testDisks({ cloud }: World): Promise<TestDisks> {
  return (await import(`../clouds/${provider}/disks.ts`)).disksIn(cloud);
}
