import { readManifests, showFaults, type FileOptions } from '../input/manifests.ts';
import { counted, out, type DataFormat } from '../output/terminal.ts';

export interface ValidateFlags extends FileOptions {
  output?: DataFormat;
}

export async function validate(flags: ValidateFlags): Promise<number> {
  const { manifests, others, faults } = await readManifests(flags);
  if (flags.output) {
    out.data(flags.output, { checked: manifests.length, skipped: others.length, faults });
  } else {
    const skipped = others.length > 0 ? ` Skipped ${others.length} of other kinds.` : '';
    showFaults(out, faults);
    out.line(`Checked ${counted(manifests.length, 'object')}: ${counted(faults.length, 'fault')}.${skipped}`);
  }
  return faults.length > 0 ? 1 : 0;
}
