/** What a machine type's series decides. */

import type { MachineType } from '../model.ts';

const PERSISTENT = ['pd-standard', 'pd-balanced', 'pd-ssd'];

interface Series {
  architecture: 'X86_64' | 'ARM64';
  /** The first is that of a disk which is made with its instance and names none. */
  diskTypes: string[];
  /** The GPU that is part of the type. */
  accelerator?: string;
}

const SERIES: Record<string, Partial<Series> | undefined> = {
  c3: { diskTypes: ['pd-balanced', 'pd-ssd', 'hyperdisk-balanced'] },
  n4: { diskTypes: ['hyperdisk-balanced'] },
  g2: { diskTypes: ['pd-balanced', 'pd-ssd'], accelerator: 'nvidia-l4' },
  t2a: { architecture: 'ARM64' },
};

export const seriesOf = ({ name }: MachineType) => name.replace(/-.*/, '').replace('custom', 'n1');

export const traitsOf = (type: MachineType): Series => ({
  architecture: 'X86_64',
  diskTypes: PERSISTENT,
  ...SERIES[seriesOf(type)],
});
