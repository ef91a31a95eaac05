import { stackit } from '../../../src/clouds/stackit/cloud.ts';
import { systemClock } from '../../../src/runtime/clock.ts';
import { createLogger } from '../../../src/runtime/log.ts';
import type { StackitSimulator } from '../../../src/sandbox/stackit/simulator.ts';

interface Overrides {
  files?: Record<string, string | Buffer>;
  account?: object;
  policy?: object;
  podToken?: () => string;
}

/** The adapter with no operator around it. Unless `policy` says otherwise, it can reach nothing but loopback. */
export function openAdapter(
  simulator: StackitSimulator,
  { files, account, policy, podToken }: Overrides = {},
) {
  const spec = {
    provider: 'STACKIT',
    project: simulator.projectId,
    endpoints: { compute: simulator.endpoints.compute },
    credentials: { secretRef: { name: 'cloud' } },
    ...account,
  } as const;
  const secret = Object.entries(files ?? { 'key.json': simulator.keyFile() }).map(([key, text]) => [
    key,
    Buffer.from(text),
  ]);
  const http = {
    policy: { allowLoopback: true, allowed: ['127.0.0.1'], ...policy },
    clock: systemClock,
    log: createLogger('silent'),
    proxy: {},
  };
  return stackit.open({
    account: spec,
    secret: Object.fromEntries(secret),
    http,
    readPodToken: async () => podToken!(),
  });
}
