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
import type { Clock } from '../../runtime/clock.ts';
import { Adapter } from '../shared/adapter.ts';
import { refuseOtherEndpoints } from '../shared/endpoints.ts';
import { NameCache } from '../shared/names.ts';
import { ACTIONS } from './actions/all.ts';
import { powerRoute } from './actions/power.ts';
import { compare } from './compare.ts';
import { describe } from './describe.ts';
import { Directory } from './directory.ts';
import { IMPACTS } from './impacts.ts';
import { deleteCommand, listMarked } from './marked.ts';
import { observe, presentFlavor, readDependents, withGiven } from './observe.ts';
import { wasMadeFor } from './ownership.ts';
import { construct } from './plan/create.ts';
import { networkCleanup } from './plan/delete.ts';
import { Diff } from './plan/diff.ts';
import { quotaObstacles } from './plan/quota.ts';
import { markApproval } from './plan/settings.ts';
import { remarking } from './plan/take-over.ts';
import { provisionerOf } from './plan/volumes.ts';
import { batchedLists } from './ports.ts';
import { resolve, zoneOf, type Sources } from './resolve.ts';
import { listServers, readConsole, readServer, type Server } from './server.ts';
import { OpenStackClient } from './session/client.ts';
import { storageOf } from './storage.ts';

export class OpenStack extends Adapter<OpenStackClient, Server> implements Cloud<Server> {
  static readonly impacts = IMPACTS;
  static readonly terraform = { type: 'openstack_compute_instance_v2', idAttribute: 'id' };
  /** Nova takes 65,535 characters of base64. */
  readonly maxUserDataBytes = 49_149;
  readonly requestsPerComparison = 10;
  readonly powerRoute = powerRoute;
  readonly markApproval = markApproval;
  readonly deleteCommand = deleteCommand;
  protected readonly actions = ACTIONS;
  protected readonly session: OpenStackClient;
  readonly #clock: Clock;
  readonly #sources: Sources;

  constructor(account: AccountSpec, secret: Record<string, Uint8Array>, http: HttpSettings) {
    super();
    const { credentials, openstack, region, endpoints } = account;
    refuseOtherEndpoints(account, ['compute', 'image', 'network', 'volume']);
    this.session = new OpenStackClient({
      secret,
      key: credentials.secretRef?.key,
      cloud: openstack?.cloud,
      region,
      endpoints,
      http,
    });
    this.#clock = http.clock;
    this.#sources = this.#freshSources();
  }

  async locate(): Promise<Location> {
    const { projectId, region } = await this.session.identity();
    return { project: projectId, region };
  }

  list(): Promise<VmList> {
    return listServers(this.session, { background: true });
  }

  listChanged(since: number): Promise<VmList> {
    return listServers(this.session, { query: { 'changes-since': new Date(since).toISOString() } });
  }

  listMarked(cluster: string): Promise<MarkedResource[]> {
    return listMarked(this.session, cluster);
  }

  read(id: string): Promise<Server | undefined> {
    return readServer(this.session, id);
  }

  compare(intent: Intent, server: Server): Promise<Comparison> {
    return compare(this.#sources, () => this.#freshSources(), intent, server);
  }

  async planCreation(intent: Intent): Promise<Creation> {
    const sources = this.#sources;
    const { zone, openstack } = intent.spec;
    const [dependents, target] = await Promise.all([
      readDependents(sources, intent, undefined, false),
      resolve(sources, intent),
    ]);
    const diff = new Diff(await observe(sources, dependents, target, zoneOf(zone ?? openstack?.zoneHint)));
    const steps = planCreation(provisionerOf(diff, true), (disks) => construct(diff, disks));
    return {
      steps,
      pins: diff.pins,
      obstacles: [...diff.obstacles, ...(await quotaObstacles(sources, diff.demands))],
    };
  }

  async planDeletion(intent: Intent, server: Server | undefined): Promise<Removal> {
    const dependents = await withGiven(
      this.#sources,
      await readDependents(this.#sources, intent, server, true),
    );
    const storage = storageOf(dependents, await presentFlavor(this.#sources, server));
    return planDeletion(storage, { marking: remarking(dependents), cleanup: networkCleanup(dependents) });
  }

  async planDiscard(intent: Intent, server: Server): Promise<Removal> {
    return planDiscard(storageOf(await readDependents(this.#sources, intent, server, false)));
  }

  wasMadeFor({ owner }: Intent, thing: ResourceRef): Promise<boolean> {
    return wasMadeFor(this.#sources, owner, thing);
  }

  describe(server: Server): Promise<Description> {
    return describe(this.#sources, server);
  }

  bootLog({ id }: Server, lines: number | undefined): Promise<string> {
    return readConsole(this.session, id, lines);
  }

  close(): Promise<void> {
    return this.session.close();
  }

  #freshSources(): Sources {
    const cache = new NameCache(this.#clock);
    const api = this.session;
    return { api, cache, directory: new Directory(api, cache), neutron: batchedLists(api, this.#clock) };
  }
}
