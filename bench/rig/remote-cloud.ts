import { fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import type { CloudName } from '../../src/sandbox/clouds.ts';

/** A simulator in a process of its own. `ask` runs one of the calls in `cloud-host.ts`. */
export async function startRemoteCloud(name: CloudName) {
  const child = fork(new URL('cloud-host.ts', import.meta.url), [name]);
  const replies = new EventEmitter();
  child.on('message', ({ id, result }) => replies.emit(id, result));
  child.on('exit', (code) => code && replies.emit('error', new Error(`The simulator ended with ${code}.`)));
  await once(replies.setMaxListeners(0), 'started');

  let calls = 0;
  async function ask(call: string, ...args: unknown[]) {
    const id = String(calls++);
    child.send({ id, call, args });
    const [result] = await once(replies, id);
    return result;
  }
  return { ...(await ask('login')), ask, close: () => child.disconnect() };
}
