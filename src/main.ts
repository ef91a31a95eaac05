#!/usr/bin/env node
import { program } from './cli/program.ts';
import { messageOf } from './kube/errors.ts';

try {
  await program().parseAsync();
} catch (error) {
  console.error(`drover: ${messageOf(error)}`);
  process.exitCode = 1;
}
