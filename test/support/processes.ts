import { execFileSync } from 'node:child_process';

/** The living processes whose command line holds `text`. */
export function processesMentioning(text) {
  return execFileSync('ps', ['-A', '-ww', '-o', 'pid=,args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(text))
    .map((line) => ({ pid: Number.parseInt(line), command: line }));
}
