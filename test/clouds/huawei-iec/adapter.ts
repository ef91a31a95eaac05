import { huaweiIec } from '../../../src/clouds/huawei-iec/cloud.ts';
import { systemClock } from '../../../src/runtime/clock.ts';
import { createLogger } from '../../../src/runtime/log.ts';
import type { IecSimulator } from '../../../src/sandbox/huawei-iec/simulator.ts';

interface Overrides {
  files?: Record<string, string | Buffer>;
  account?: object;
  http?: object;
}

/** The adapter with no operator around it. It can reach nothing but loopback. */
export function openAdapter(simulator: IecSimulator, { files, account, http }: Overrides = {}) {
  const spec = {
    provider: 'HuaweiIEC',
    project: simulator.domainId,
    endpoints: { compute: simulator.endpoint },
    credentials: { secretRef: { name: 'cloud' } },
    ...account,
  } as const;
  const secret = Object.entries(files ?? { 'credentials.csv': simulator.credentialsCsv() });
  return huaweiIec.open({
    account: spec,
    secret: Object.fromEntries(secret.map(([key, text]) => [key, Buffer.from(text)])),
    http: {
      policy: { allowLoopback: true, allowed: ['127.0.0.1'] },
      clock: systemClock,
      log: createLogger('silent'),
      proxy: {},
      ...http,
    },
  });
}
