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
import { planCreation } from '../../plan/disks/creation.ts';
import { planDeletion, planDiscard } from '../../plan/disks/deletion.ts';
import { isSameOwner, ownerIn } from '../../plan/owner.ts';
import type { Clock } from '../../runtime/clock.ts';
import { Adapter } from '../shared/adapter.ts';
import { NameCache } from '../shared/names.ts';
import type { ReadPodToken } from '../shared/workload-identity.ts';
import type { Session } from './actions/action.ts';
import { ACTIONS } from './actions/all.ts';
import { powerRoute } from './actions/power.ts';
import { schedulingNeedsStop } from './actions/settings.ts';
import { Compute } from './client.ts';
import { compare } from './compare.ts';
import { describe } from './describe.ts';
import { IMPACTS } from './impacts.ts';
import { listVms, readVm, type GceVm } from './instance.ts';
import { accessOf } from './login.ts';
import { deleteCommand, listMarked } from './marked.ts';
import { observeForNewVm, readDependents, type Sources } from './observe.ts';
import { locate } from './paths.ts';
import { construct } from './plan/create.ts';
import { Diff } from './plan/diff.ts';
import { provisionerOf } from './plan/disks.ts';
import { markApproval } from './plan/entries.ts';
import { checkLimits, checkNewVm, MAX_VALUE_BYTES } from './plan/limits.ts';
import { storageOf } from './storage.ts';

export class Gce extends Adapter<Session, GceVm> implements Cloud<GceVm> {
  static readonly impacts = IMPACTS;
  static readonly terraform = { type: 'google_compute_instance', idAttribute: 'id' };
  /** Binary data has to fit into one value of the metadata as base64. */
  readonly maxUserDataBytes = (MAX_VALUE_BYTES / 4) * 3;
  readonly vmsPerPage = 500;
  readonly equivalentPower = { Shelved: 'Stopped' } as const;
  readonly powerRoute = powerRoute;
  readonly markApproval = markApproval;
  protected readonly actions = ACTIONS;
  protected readonly session: Session;
  readonly #api: Compute;
  readonly #clock: Clock;
  readonly #region: string | undefined;
  readonly #sources: Sources;

  constructor(
    account: AccountSpec,
    secret: Record<string, Uint8Array>,
    http: HttpSettings,
    readPodToken: ReadPodToken,
  ) {
    super();
    this.#api = new Compute(accessOf(account, secret, http, readPodToken), http);
    this.#clock = http.clock;
    this.#region = account.region;
    this.session = { api: this.#api, liveRefusals: new Map() };
    this.#sources = this.#freshSources();
  }

  /** One login reaches every region, so a VM is never lost to a change of the account's. */
  async locate(): Promise<Location> {
    await this.#api.logIn();
    return { project: this.#api.project, region: '' };
  }

  list(): Promise<VmList> {
    return listVms(this.#api);
  }

  listMarked(cluster: string): Promise<MarkedResource[]> {
    return listMarked(this.#api, cluster);
  }

  deleteCommand(resource: MarkedResource): string[] {
    return deleteCommand(this.#api.project, resource);
  }

  read(id: string): Promise<GceVm | undefined> {
    return readVm(this.#api, id);
  }

  compare(intent: Intent, vm: GceVm): Promise<Comparison> {
    return compare(intent, vm, {
      sources: this.#sources,
      freshSources: () => this.#freshSources(),
      region: this.#region,
      schedulingNeedsStop: schedulingNeedsStop(this.session, vm.id),
    });
  }

  async planCreation(intent: Intent): Promise<Creation> {
    const dependents = await readDependents(this.#api, intent, undefined, intent.spec.zone);
    const diff = new Diff(await observeForNewVm(this.#sources, dependents));
    checkLimits(diff, this.#region);
    checkNewVm(diff);
    const steps = planCreation(provisionerOf(diff), (disks) => construct(diff, disks));
    return { steps, pins: diff.pins, obstacles: diff.obstacles };
  }

  async planDeletion(intent: Intent, vm: GceVm | undefined): Promise<Removal> {
    return planDeletion(storageOf(await readDependents(this.#api, intent, vm)));
  }

  async planDiscard(intent: Intent, vm: GceVm): Promise<Removal> {
    return planDiscard(storageOf(await readDependents(this.#api, intent, vm)));
  }

  async wasMadeFor({ owner, spec }: Intent, { kind, id }: ResourceRef): Promise<boolean> {
    if (kind !== 'disk') return false;
    const path = locate('disks', id, { project: this.#api.project, zone: spec.zone ?? '' });
    const disk = await this.#api.disk(path);
    return isSameOwner(ownerIn(disk?.labels ?? {}), owner);
  }

  async describe(vm: GceVm): Promise<Description> {
    const boot = vm.disks.find((disk) => disk.boot);
    return describe(vm, boot && (await this.#api.disk(boot.source)), this.#api.project);
  }

  bootLog({ path }: GceVm): Promise<string> {
    return this.#api.serialOutput(path);
  }

  close(): Promise<void> {
    return this.#api.close();
  }

  #freshSources(): Sources {
    return { api: this.#api, cache: new NameCache(this.#clock) };
  }
}
