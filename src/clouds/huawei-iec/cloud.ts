import type { AccountSpec } from '../../api/account.ts';
import type { Location } from '../../api/operation.ts';
import type { HttpSettings } from '../../http/client.ts';
import type {
  Cloud,
  Comparison,
  Creation,
  Description,
  Intent,
  MarkedResource,
  Removal,
  VmList,
} from '../../plan/cloud.ts';
import { Adapter } from '../shared/adapter.ts';
import { NameCache } from '../shared/names.ts';
import { SHOWS_WITHIN_MS, type Session } from './actions/action.ts';
import { ACTIONS } from './actions/all.ts';
import { powerRoute } from './actions/power.ts';
import { Iec } from './client.ts';
import { compare } from './compare.ts';
import { describe } from './describe.ts';
import { Directory } from './directory.ts';
import { IMPACTS } from './impacts.ts';
import { observe, readDependents, readSupply } from './observe.ts';
import { creation } from './plan/create.ts';
import { removal, vmDeletion } from './plan/delete.ts';
import { Diff } from './plan/diff.ts';
import { markApproval } from './plan/identity.ts';
import { Servers, type IecVm } from './server.ts';

export class HuaweiIec extends Adapter<Session, IecVm> implements Cloud<IecVm> {
  static readonly impacts = IMPACTS;
  static readonly terraform = { type: 'huaweicloud_iec_server', idAttribute: 'id' };
  /** IEC states no limit. This is that of Huawei's other servers. */
  readonly maxUserDataBytes = 32 * 1024;
  readonly requestsPerComparison = 12;
  readonly showsVmWithinMs = SHOWS_WITHIN_MS;
  readonly powerRoute = powerRoute;
  readonly markApproval = markApproval;
  protected readonly actions = ACTIONS;
  protected readonly session: Session;
  readonly #directory: Directory;

  constructor(account: AccountSpec, secret: Record<string, Uint8Array>, http: HttpSettings) {
    super();
    const api = new Iec(account, secret, http);
    this.session = { api, servers: new Servers(api) };
    this.#directory = new Directory(api, new NameCache(http.clock));
  }

  /** There is no login: the gateway checks the key and the account's id at each request. */
  locate(): Promise<Location> {
    return Promise.resolve({ project: this.session.api.domainId, region: 'global' });
  }

  list(): Promise<VmList> {
    return this.session.servers.list();
  }

  /** Only a VM can carry a marker. */
  listMarked(): Promise<MarkedResource[]> {
    return Promise.resolve([]);
  }

  read(id: string): Promise<IecVm | undefined> {
    return this.session.servers.read(id);
  }

  compare(intent: Intent, vm: IecVm): Promise<Comparison> {
    return compare(this.#directory, intent, vm);
  }

  describe(vm: IecVm): Promise<Description> {
    return describe(this.#directory, vm);
  }

  async planCreation(intent: Intent): Promise<Creation> {
    const diff = new Diff(await observe(this.#directory, intent, undefined));
    const steps = creation(diff, await readSupply(this.#directory, diff.observed));
    return { steps, pins: diff.pins, obstacles: diff.obstacles };
  }

  /** Nothing outlives a VM. */
  async planDeletion(intent: Intent, vm: IecVm | undefined): Promise<Removal> {
    if (!vm) return { steps: [], erases: [], obstacles: [] };
    return removal(await readDependents(this.session.api, intent, vm), vm);
  }

  planDiscard(_intent: Intent, vm: IecVm): Promise<Removal> {
    return Promise.resolve({ steps: vmDeletion(vm), erases: [], obstacles: [] });
  }

  close(): Promise<void> {
    return this.session.api.close();
  }
}
