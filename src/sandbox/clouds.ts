/** The clouds that a sandbox simulates. */
import type { AccountSpec } from '../api/account.ts';
import type { Power } from '../api/operation.ts';
import { POWER } from './openstack/nova/model.ts';
import { startOpenStack } from './openstack/simulator.ts';

/** A VM as the cloud itself has it, whatever the operator reports. */
export interface SimulatedVm {
  id: string;
  /** Undefined in any state but the four that a manifest can ask for. */
  power: Power | undefined;
  machineType: string;
  image: string | undefined;
}

export interface SimulatedCloud {
  /** Its CloudAccount's spec, but for the credentials. */
  account: Omit<AccountSpec, 'credentials'>;
  /** The files in that account's Secret. */
  secret: Record<string, string>;
  /** The id of the project that they lead to. */
  project: string;
  vms(): SimulatedVm[];
  /** As a `poweroff` inside the guest would. */
  shutDown(id: string): void;
  close(): Promise<void>;
}

/** `stepMs` is the length of each phase of the cloud's asynchronous work. */
type StartCloud = (options: { stepMs: number }) => Promise<SimulatedCloud>;

const NOVA_POWER: Record<string, Power | undefined> = {
  ACTIVE: 'Running',
  SHUTOFF: 'Stopped',
  SUSPENDED: 'Suspended',
  SHELVED: 'Shelved',
  SHELVED_OFFLOADED: 'Shelved',
};

const openstack: StartCloud = async ({ stepMs }) => {
  const simulator = await startOpenStack({ stepMs, requestLogLimit: 0 });
  return {
    account: { provider: 'OpenStack' },
    secret: { 'clouds.yaml': simulator.cloudsYaml() },
    project: simulator.project().id,
    vms: () =>
      simulator
        .servers()
        .filter(({ status }) => status !== 'DELETED')
        .map(({ id, status, flavor, imageId }) => ({
          id,
          power: NOVA_POWER[status],
          machineType: flavor,
          image: simulator.imageName(imageId),
        })),
    shutDown: (id) => simulator.setServerState(id, { vmState: 'stopped', powerState: POWER.shutdown }),
    close: simulator.close,
  };
};

/** Each gets a CloudAccount and a Secret of its name, on which examples/<name>.yaml works. */
export const SIMULATED_CLOUDS = { openstack } satisfies Record<string, StartCloud>;

export type CloudName = keyof typeof SIMULATED_CLOUDS;

export const CLOUD_NAMES = Object.keys(SIMULATED_CLOUDS) as CloudName[];
