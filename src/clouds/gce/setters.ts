/** The calls that change settings. Each takes the instance as it should be, so what Drover does not know of survives. */
import type { Request, Version } from './client.ts';
import type { Instance } from './resources.ts';

type Call = Partial<Pick<Request, 'method' | 'body' | 'query'>>;

export const SETTERS = {
  update: (body) => ({ method: 'PUT', body, query: { mostDisruptiveAllowedAction: 'REFRESH' } }),
  setDeletionProtection: ({ deletionProtection = false }) => ({ query: { deletionProtection } }),
  setScheduling: ({ scheduling }) => ({ body: scheduling }),
  setMachineType: ({ machineType }) => ({ body: { machineType } }),
  setMinCpuPlatform: ({ minCpuPlatform }) => ({ body: { minCpuPlatform } }),
  setMachineResources: ({ guestAccelerators }) => ({ body: { guestAccelerators } }),
  setServiceAccount: ({ serviceAccounts }) => ({ body: serviceAccounts?.[0] ?? { email: '', scopes: [] } }),
  updateShieldedInstanceConfig: ({ shieldedInstanceConfig: body }) => ({ method: 'PATCH', body }),
  updateDisplayDevice: ({ displayDevice: body }) => ({ method: 'PATCH', body }),
} satisfies Record<string, (instance: Instance) => Call>;

export type Setter = keyof typeof SETTERS;

/** These two replace all of `scheduling`, and v1 would drop the part of it that only beta knows. */
export const versionOf = (setter: Setter): Version =>
  setter === 'update' || setter === 'setScheduling' ? 'beta' : 'v1';
