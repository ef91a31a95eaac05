import { LRUCache } from 'lru-cache';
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
  ResourceRef,
  VmList,
} from '../../plan/cloud.ts';
import { planDiscard } from '../../plan/disks/deletion.ts';
import { isSameOwner, ownerIn } from '../../plan/owner.ts';
import { Adapter } from '../shared/adapter.ts';
import { NameCache } from '../shared/names.ts';
import * as is from '../shared/schema.ts';
import type { ReadPodToken } from '../shared/workload-identity.ts';
import type { Session } from './actions/action.ts';
import { ACTIONS } from './actions/all.ts';
import { powerRoute } from './actions/power.ts';
import { Iaas } from './client.ts';
import { compare } from './compare.ts';
import { readDependents } from './dependents.ts';
import { describe } from './describe.ts';
import { Directory } from './directory.ts';
import { IMPACTS } from './impacts.ts';
import { accessOf } from './login.ts';
import { deleteCommand, listMarked } from './marked.ts';
import { observe } from './observe.ts';
import { creation } from './plan/create.ts';
import { deletion } from './plan/delete.ts';
import { Diff } from './plan/diff.ts';
import { markApproval } from './plan/entries.ts';
import { listVms, readVm, type StackitVm } from './server.ts';
import { storageOf } from './storage.ts';

const REMEMBERED = { max: 1000 };

export class Stackit extends Adapter<Session, StackitVm> implements Cloud<StackitVm> {
  static readonly impacts = IMPACTS;
  static readonly terraform = { type: 'stackit_server', idAttribute: 'server_id' };
  /** STACKIT publishes no limit. This is that of the OpenStack beneath it: 65,535 bytes of base64. */
  readonly maxUserDataBytes = 49_149;
  readonly powerRoute = powerRoute;
  readonly markApproval = markApproval;
  protected readonly actions = ACTIONS;
  protected readonly session: Session;
  readonly #api: Iaas;
  readonly #location: Location;
  readonly #directory: Directory;

  constructor(
    account: AccountSpec,
    secret: Record<string, Uint8Array>,
    http: HttpSettings,
    readPodToken: ReadPodToken,
  ) {
    super();
    const access = accessOf(account, secret, http, readPodToken);
    this.#api = new Iaas(access, http);
    this.#location = { project: access.project, region: access.region };
    this.#directory = new Directory(this.#api, new NameCache(http.clock));
    this.session = {
      api: this.#api,
      unresizable: new LRUCache(REMEMBERED),
    };
  }

  async locate(): Promise<Location> {
    await this.#api.logIn();
    return this.#location;
  }

  list(): Promise<VmList> {
    return listVms(this.#api);
  }

  listMarked(cluster: string): Promise<MarkedResource[]> {
    return listMarked(this.#api, cluster);
  }

  deleteCommand(resource: MarkedResource): string[] {
    return deleteCommand(this.#location, resource);
  }

  read(id: string): Promise<StackitVm | undefined> {
    return readVm(this.#api, id);
  }

  compare(intent: Intent, vm: StackitVm): Promise<Comparison> {
    return compare(this.#directory, intent, vm, !this.session.unresizable.has(vm.fingerprint));
  }

  async planCreation(intent: Intent): Promise<Creation> {
    const diff = new Diff(await observe(this.#directory, intent, undefined, true));
    return { steps: creation(diff), pins: diff.pins, obstacles: diff.obstacles };
  }

  async planDeletion(intent: Intent, vm: StackitVm | undefined): Promise<Removal> {
    return deletion(await readDependents(this.#api, intent, vm, true));
  }

  async planDiscard(intent: Intent, vm: StackitVm): Promise<Removal> {
    return planDiscard(storageOf(await readDependents(this.#api, intent, vm, false)));
  }

  async wasMadeFor({ owner }: Intent, { kind, id }: ResourceRef): Promise<boolean> {
    const thing =
      kind === 'address'
        ? (await this.#api.list('public-ips')).find(({ ip }) => ip === id)
        : await this.#api.find(kind === 'disk' ? 'volumes' : 'nics', id);
    return isSameOwner(ownerIn(thing?.labels ?? {}), owner);
  }

  describe(vm: StackitVm): Promise<Description> {
    return describe(this.#directory, vm);
  }

  /** The last `lines` lines, or all of them. */
  async bootLog({ id }: StackitVm, lines: number | undefined): Promise<string> {
    const log = is.shape({ output: is.textOrEmpty });
    return (await this.#api.get(`servers/${id}/log`, log, { length: lines ?? 0 })).output;
  }

  close(): Promise<void> {
    return this.#api.close();
  }
}
