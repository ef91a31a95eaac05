import { createRequire } from 'node:module';
import { Command } from 'commander';
import { runCommand } from './run.ts';

const { version, description } = createRequire(import.meta.url)('../../package.json') as {
  version: string;
  description: string;
};

export function program(): Command {
  return new Command('drover').description(description).version(version).addCommand(runCommand());
}
