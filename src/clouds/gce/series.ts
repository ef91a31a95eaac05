/** What a machine type's series decides. The API tells none of it, and a series that is not known here is refused nothing. */

import { nameOf } from './paths.ts';

/** `custom-2-4096` is an N1. */
export const seriesOf = (machineType: string) =>
  nameOf(machineType).replace(/-.*/, '').replace('custom', 'n1');

/** The first two generations, which make a `pd-standard` disk unasked. */
const EARLY = ['f1', 'g1', 'n1', 'n2', 'n2d', 'e2', 'c2', 'c2d', 't2d', 't2a', 'm1', 'm2', 'a2'];

const HYPERDISK_ONLY = /^((n4|c4|m4|g4|h4|x4|x5|z4|a4)[a-z]?-|a3-ultragpu)|-metal$/;

const REFUSED_DISK_TYPES: [machineType: RegExp, diskType: RegExp][] = [
  [HYPERDISK_ONLY, /^pd-/],
  [/^(c3|c3d|m3|g2|h3|z3|a3)-/, /^pd-standard$/],
  [/^h3-/, /^pd-ssd$/],
  [/^(e2|n1|custom|f1|g1)-/, /^hyperdisk-/],
];

export const takesDiskType = (machineType: string, diskType: string) =>
  !REFUSED_DISK_TYPES.some(([machine, disk]) => machine.test(nameOf(machineType)) && disk.test(diskType));

/** A disk that is made by itself is `pd-standard` unless it says otherwise, whatever VM it is for. */
export function defaultDiskType(machineType: string): string {
  if (EARLY.includes(seriesOf(machineType))) return 'pd-standard';
  return takesDiskType(machineType, 'pd-balanced') && /^[a-z][23]/.test(seriesOf(machineType))
    ? 'pd-balanced'
    : 'hyperdisk-balanced';
}

export const hasBuiltInGpus = (machineType: string) => /^(a\d|g[2-9])/.test(seriesOf(machineType));

const isBareMetal = (machineType: string) => machineType.endsWith('-metal');

export const cannotMigrate = (machineType: string) => hasBuiltInGpus(machineType) || isBareMetal(machineType);

/** Whether `setMachineType` takes a stopped VM from one to the other. */
export function changesInPlace(from: string, to: string, hasLocalSsds: boolean): boolean {
  const both = [from, to];
  if (hasLocalSsds || both.some(isBareMetal)) return false;
  if (seriesOf(from) === seriesOf(to))
    return !hasBuiltInGpus(from) || ['g2', 'g4', 'a2'].includes(seriesOf(from));
  return both.map(seriesOf).every((series) => EARLY.includes(series) && series !== 't2a' && series !== 'a2');
}
