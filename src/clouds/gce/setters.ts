/** The calls that change settings. Each takes the instance as it should be, so what Drover does not know of survives. */
import type { Request } from './client.ts';
import type { Instance, Scheduling } from './resources.ts';

type Call = Partial<Pick<Request, 'method' | 'body' | 'query'>>;

/** GCE refuses a termination action on a VM that nothing would terminate. */
export function coherent(scheduling: Scheduling = {}): Scheduling {
  const { provisioningModel, maxRunDuration, terminationTime } = scheduling;
  const mayEnd = provisioningModel === 'SPOT' || (maxRunDuration ?? terminationTime) !== undefined;
  return mayEnd ? scheduling : { ...scheduling, instanceTerminationAction: undefined };
}

export const SETTERS = {
  update: (body) => ({ method: 'PUT', body, query: { mostDisruptiveAllowedAction: 'REFRESH' } }),
  setDeletionProtection: ({ deletionProtection = false }) => ({ query: { deletionProtection } }),
  setScheduling: ({ scheduling }) => ({ body: coherent(scheduling) }),
  setMachineType: ({ machineType }) => ({ body: { machineType } }),
  setMinCpuPlatform: ({ minCpuPlatform }) => ({ body: { minCpuPlatform } }),
  setMachineResources: ({ guestAccelerators }) => ({ body: { guestAccelerators } }),
  setServiceAccount: ({ serviceAccounts }) => ({ body: serviceAccounts?.[0] ?? { email: '', scopes: [] } }),
  updateShieldedInstanceConfig: ({ shieldedInstanceConfig: body }) => ({ method: 'PATCH', body }),
  updateDisplayDevice: ({ displayDevice: body }) => ({ method: 'PATCH', body }),
} satisfies Record<string, (instance: Instance) => Call>;

export type Setter = keyof typeof SETTERS;
