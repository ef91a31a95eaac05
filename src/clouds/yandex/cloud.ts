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
import { planDeletion, planDiscard } from '../../plan/disks/deletion.ts';
import { found } from '../../plan/lookup.ts';
import { isSameOwner, ownerIn } from '../../plan/owner.ts';
import { Adapter } from '../shared/adapter.ts';
import { markedBy } from '../shared/markers.ts';
import { NameCache } from '../shared/names.ts';
import type { ReadPodToken } from '../shared/workload-identity.ts';
import type { Session } from './actions/action.ts';
import { ACTIONS } from './actions/all.ts';
import { powerRoute } from './actions/power.ts';
import { Compute } from './client.ts';
import { compare } from './compare.ts';
import { describe } from './describe.ts';
import { Directory } from './directory.ts';
import { IMPACTS } from './impacts.ts';
import { Instances, type YandexVm } from './instance.ts';
import { accessOf } from './login.ts';
import { observe } from './observe.ts';
import { creation } from './plan/create.ts';
import { Diff } from './plan/diff.ts';
import { markApproval } from './plan/entries.ts';
import { inGiB } from './resources.ts';
import { readDependents, storageOf } from './storage.ts';

export class Yandex extends Adapter<Session, YandexVm> implements Cloud<YandexVm> {
  static readonly impacts = IMPACTS;
  static readonly terraform = { type: 'yandex_compute_instance', idAttribute: 'id' };
  /** A metadata value takes 256 KiB, and binary data goes into it as base64. */
  readonly maxUserDataBytes = 196_608;
  /** A folder takes 15 by default, and others work in it too. */
  readonly concurrentOperations = 10;
  readonly equivalentPower = { Shelved: 'Stopped' } as const;
  readonly powerRoute = powerRoute;
  readonly markApproval = markApproval;
  protected readonly actions = ACTIONS;
  protected readonly session: Session;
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
    const api = new Compute(access, http);
    this.#location = { project: access.folderId, region: access.region };
    this.session = { api, instances: new Instances(api) };
    this.#directory = new Directory(api, new NameCache(http.clock));
  }

  async locate(): Promise<Location> {
    await this.session.api.logIn();
    return this.#location;
  }

  list(): Promise<VmList> {
    return this.session.instances.list();
  }

  async listMarked(cluster: string): Promise<MarkedResource[]> {
    return (await this.session.api.list('disks')).flatMap(({ id, name, size, createdAt, labels }) =>
      markedBy(cluster, labels, { kind: 'disk', id, name, size: `${inGiB(size)} GiB`, createdAt }),
    );
  }

  deleteCommand({ kind, id }: MarkedResource): string[] {
    return ['yc', 'compute', kind === 'vm' ? 'instance' : 'disk', 'delete', '--id', id];
  }

  read(id: string): Promise<YandexVm | undefined> {
    return this.session.instances.read(id);
  }

  compare(intent: Intent, vm: YandexVm): Promise<Comparison> {
    return compare(this.#directory, intent, vm);
  }

  async planCreation(intent: Intent): Promise<Creation> {
    const diff = new Diff(await observe(this.#directory, intent, undefined, true));
    return { steps: creation(diff), pins: diff.pins, obstacles: diff.obstacles };
  }

  async planDeletion(intent: Intent, vm: YandexVm | undefined): Promise<Removal> {
    return planDeletion(storageOf(await readDependents(this.#directory, intent, vm, true)));
  }

  async planDiscard(intent: Intent, vm: YandexVm): Promise<Removal> {
    return planDiscard(storageOf(await readDependents(this.#directory, intent, vm, false)));
  }

  async wasMadeFor({ owner }: Intent, { kind, id }: ResourceRef): Promise<boolean> {
    const disk = kind === 'disk' ? found(await this.#directory.disk(id)) : undefined;
    return isSameOwner(ownerIn(disk?.labels ?? {}), owner);
  }

  describe(vm: YandexVm): Promise<Description> {
    return describe(this.#directory, vm);
  }

  bootLog({ id }: YandexVm): Promise<string> {
    return this.session.api.serialOutput(id);
  }

  close(): Promise<void> {
    return this.session.api.close();
  }
}
