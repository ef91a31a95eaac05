import { createInterface } from 'node:readline';
import { aside } from '../output/terminal.ts';

export async function confirm(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  for await (const answer of createInterface({ input: process.stdin }))
    return /^y(es)?$/i.test(answer.trim());
  aside.line();
  aside.line('There was no answer. To approve without being asked, add --yes.');
  return false;
}
