/** A field that the account's cloud cannot honour is refused, never ignored. */
import { CLOUD_BLOCKS, type CloudBlock, type InstanceSpec } from '../../api/instance-spec.ts';
import type { Diff } from '../../plan/diff.ts';
import { entryField, interfaceFields, isWithin } from '../../plan/fields.ts';

/** Each part of a spec that has fields of its own: its path in a table of advice, its real path, and itself. */
function holdersIn(spec: InstanceSpec): [pattern: string, path: string, holder: object][] {
  return [
    ['', '', spec],
    ['bootDisk.', 'bootDisk.', spec.bootDisk ?? {}],
    ...(spec.dataDisks ?? []).map((disk): [string, string, object] => [
      'dataDisks[].',
      `${entryField('dataDisks', disk.name)}.`,
      disk,
    ]),
    ...interfaceFields(spec).flatMap(([field, nic]): [string, string, object][] => [
      ['networkInterfaces[].', `${field}.`, nic],
      ['networkInterfaces[].publicIP.', `${field}.publicIP.`, nic.publicIP ?? {}],
    ]),
  ];
}

/** `advice` says what to do instead of each portable field that the cloud lacks, by paths such as `networkInterfaces[].port`. */
export function refuseForeignFields(
  diff: Diff,
  own: CloudBlock,
  advice: Record<string, string | undefined>,
): void {
  const { spec, asked } = diff.intent;
  const otherBlocks: string[] = CLOUD_BLOCKS.filter((block) => block !== own);
  for (const [pattern, path, holder] of holdersIn(spec)) {
    for (const [name, value] of Object.entries(holder)) {
      const message = otherBlocks.includes(name)
        ? "it is for another cloud than the account's. Remove it."
        : advice[pattern + name];
      if (message === undefined || value === undefined || value === false) continue;
      const field = path + name;
      // The recorded paths that stand for it tell whether it is part of an edit.
      const blocks = Object.keys(asked).filter(
        (recorded) => isWithin(recorded, field) || isWithin(field, recorded),
      );
      diff.obstacles.push({ field, reason: 'Unsupported', message, blocks: [field, ...blocks] });
    }
  }
}
