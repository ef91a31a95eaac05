import { readFile } from 'node:fs/promises';
import { spawnOperator } from '../../test/support/operators.ts';
import { sumOf } from './numbers.ts';

/** `drover run` as a process, and what can be read off it from outside. Memory is read from Linux's /proc. */
export function startOperator(args: string[], profileDir?: string) {
  const nodeFlags = profileDir ? ['--cpu-prof', `--cpu-prof-dir=${profileDir}`] : [];
  const { child, url, stop } = spawnOperator(args, [], process.env, nodeFlags);
  const scrape = async () => (await fetch(`${await url}/metrics`)).text();
  return {
    stop,
    scrape,
    metric: async (series: RegExp) => sumOf(await scrape(), series),
    async memory() {
      const status = await readFile(`/proc/${child.pid}/status`, 'utf8');
      const mibOf = (field: string) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)[1]) / 1024;
      return { nowMiB: mibOf('VmRSS'), peakMiB: mibOf('VmHWM') };
    },
  };
}
