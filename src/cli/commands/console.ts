import { stripVTControlCharacters } from 'node:util';
import { accountRefOf } from '../../controller/cluster.ts';
import { accountNamed, withCloud } from '../account.ts';
import type { CloudFlags, ClusterFlags } from '../flags.ts';
import { instanceNamed, withCluster } from '../fleet.ts';
import { out } from '../output/terminal.ts';
import { plainLines } from '../output/text.ts';

export interface ConsoleFlags extends ClusterFlags, CloudFlags {
  tail?: number;
}

/** Whoever controls the guest writes this, so none of it may steer the terminal. */
function linesOf(log: string): string[] {
  const text = plainLines(stripVTControlCharacters(log).replace(/\r+\n?/g, '\n'));
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

export function showConsole(name: string, flags: ConsoleFlags): Promise<number> {
  return withCluster(flags, async (client) => {
    const instance = await instanceNamed(client, name, flags);
    const id = instance.status?.id;
    if (id === undefined) throw new Error(`${name} has no VM yet.`);
    const account = await accountNamed(client, accountRefOf(instance));

    const log = await withCloud(client, account, flags, async (cloud) => {
      if (!cloud.bootLog) throw new Error(`${account.spec.provider} keeps no boot log.`);
      const vm = await cloud.read(id);
      if (!vm) throw new Error(`The cloud has no VM ${id}.`);
      return cloud.bootLog(vm, flags.tail);
    });
    for (const line of linesOf(log).slice(-(flags.tail ?? Infinity))) out.raw(line);
    return 0;
  });
}
