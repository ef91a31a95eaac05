import type { AccountSpec } from '../../api/account.ts';
import type { HttpSettings } from '../../http/client.ts';
import type { Cloud, Vm } from '../../plan/cloud.ts';
import type { Impacts } from './impacts.ts';
import type { ReadPodToken } from './workload-identity.ts';

/** All that it takes to reach the cloud of one account. */
export interface CloudSettings {
  account: AccountSpec;
  /** Empty if the account names none. */
  secret: Record<string, Uint8Array>;
  http: HttpSettings;
  readPodToken: ReadPodToken;
}

export interface Adapter<V extends Vm = Vm> {
  impacts: Impacts;
  /**
   * Terraform's resource for such a VM, and the attribute that holds its id or an alias of that. `linkAttribute` stands in
   * where an old provider wrote only the VM's name.
   */
  terraform: { type: string; idAttribute: string; linkAttribute?: string };
  /** Sends nothing. Throws if the account or its credentials cannot work. */
  open(settings: CloudSettings): Cloud<V>;
}
