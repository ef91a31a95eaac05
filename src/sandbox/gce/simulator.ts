import { systemClock, type Clock } from '../../runtime/clock.ts';
import { Contents } from '../simulator/contents.ts';
import type { Fault, FaultOptions, Faults } from '../simulator/faults.ts';
import { Ids } from '../simulator/ids.ts';
import { serviceAccountKey } from '../simulator/jwt.ts';
import type { RequestLog, RequestMatch } from '../simulator/request-log.ts';
import { startSimulatorServer, type ListenOptions, type SimulatorServer } from '../simulator/server.ts';
import { oauth, sts } from './auth/oauth.ts';
import { audienceOf } from './auth/tokens.ts';
import { iamCredentials, METADATA_TOKEN_PATH, metadataServer } from './auth/workload.ts';
import { Cloud } from './cloud.ts';
import { compute } from './compute/api.ts';
import { findImage } from './compute/catalog.ts';
import { forgetOperations } from './compute/work.ts';
import {
  diskFacts,
  instanceFacts,
  projectFacts,
  type DiskFacts,
  type InstanceFacts,
  type ProjectFacts,
} from './inspect.ts';
import { readMetadata } from './instances/config.ts';
import { endRun, forceStatus, preempt, remove, shutDownGuest } from './instances/lifecycle.ts';
import { isPreemptible, runLimitMs } from './instances/scheduling.ts';
import type { Deprecation, Instance, Labels, Mishap, Operation, Project, Status } from './model.ts';
import { operationFailure, rateLimited } from './protocol/errors.ts';
import { checkLabels } from './protocol/formats.ts';
import { addImage, addMachineType, IMAGE_PROJECT, seedCloud, seedProject, type NewImage } from './seed.ts';
import { applySettings, type GceSettings, type Quotas } from './settings.ts';

export interface GceOptions extends ListenOptions, Partial<GceSettings> {
  /** Decides the ids that it hands out. Default: a random one. */
  seed?: string;
  clock?: Clock;
}

const DEFAULT_PROJECT = 'demo';

/** Starts Compute Engine and its token services on one loopback port, with projects `demo` and `other`. */
export async function startGce(options: GceOptions = {}): Promise<GceSimulator> {
  const { clock = systemClock, seed, port, tls, onExchange, ...chosen } = options;
  const cloud = new Cloud(clock, applySettings(chosen), new Ids(seed));
  seedCloud(cloud);
  const services = [compute, oauth, sts, iamCredentials, metadataServer].map((service) => service(cloud));
  const { settings, timers } = cloud;
  return new GceSimulator(
    cloud,
    await startSimulatorServer({ services, settings, timers, clock, port, tls, onExchange }),
  );
}

/**
 * The view from outside the API: what Google, a guest, another tool or bad luck could do. `vm` is an instance's name
 * or id. A verb that acts on one first ends its operation in flight.
 */
export class GceSimulator {
  /** Stands in for every Google host, since each service keeps its real path. */
  readonly url: string;
  readonly endpoints: Record<'compute' | 'computeBeta' | 'token' | 'sts' | 'metadataToken', string>;
  /** The services are named `compute`, `oauth`, `sts`, `iamcredentials` and `metadata`. */
  readonly requests: RequestLog;
  readonly faults: Faults;
  readonly contents: Contents;
  readonly close: () => Promise<void>;
  readonly #cloud: Cloud;

  constructor(cloud: Cloud, { url, requests, faults, close }: SimulatorServer) {
    this.#cloud = cloud;
    this.contents = cloud.contents;
    this.url = url;
    this.endpoints = {
      compute: `${url}/compute/v1`,
      computeBeta: `${url}/compute/beta`,
      token: `${url}/token`,
      sts: `${url}/v1/token`,
      metadataToken: `${url}/computeMetadata/v1${METADATA_TOKEN_PATH}`,
    };
    this.requests = requests;
    this.faults = faults;
    this.close = close;
  }

  /** Changes settings on the running cloud. One given as undefined goes back to its default. */
  configure(changes: Partial<GceSettings>): void {
    Object.assign(this.#cloud.settings, applySettings(changes, this.#cloud.settings));
  }

  /** The JSON key file of the project's service account. Its `token_uri` is the simulator's. */
  keyFile(project = DEFAULT_PROJECT): string {
    const { keyId, serviceAccounts, number } = this.#project(project);
    const key = {
      type: 'service_account',
      project_id: project,
      private_key_id: keyId,
      private_key: serviceAccountKey().privatePem,
      client_email: serviceAccounts.operator,
      client_id: `${number}000000001`,
      token_uri: this.endpoints.token,
      universe_domain: 'googleapis.com',
    };
    return JSON.stringify(key, null, 2);
  }

  /** What a workload needs to know of the project's identity pool, and whom it may impersonate. */
  federation(project = DEFAULT_PROJECT) {
    const found = this.#project(project);
    const serviceAccount = found.serviceAccounts.operator;
    return {
      audience: audienceOf(found),
      subjectTokenType: 'urn:ietf:params:oauth:token-type:jwt',
      tokenUrl: this.endpoints.sts,
      serviceAccount,
      impersonationUrl: `${this.url}/v1/projects/-/serviceAccounts/${serviceAccount}:generateAccessToken`,
    };
  }

  /** A new token that the pool accepts, as a cluster would project into a Pod. */
  subjectToken(project = DEFAULT_PROJECT, ttlMs = 3_600_000): string {
    return this.#cloud.tokens.issueSubject(this.#project(project), ttlMs);
  }

  /** Revokes the access tokens of one project, or of all. */
  revokeTokens(project?: string): void {
    this.#cloud.tokens.revoke(project === undefined ? undefined : this.#project(project));
  }

  project(name = DEFAULT_PROJECT): ProjectFacts {
    return projectFacts(this.#project(name));
  }

  /** Adds a project with its own service accounts, networks and reserved addresses. */
  addProject(name = `project-${this.#cloud.projects.size}`): ProjectFacts {
    return projectFacts(seedProject(this.#cloud, name));
  }

  /** Lets `guest`'s identities use `project` and its networks, as with a Shared VPC. */
  share(project: string, guest: string): void {
    this.#project(project).members.add(this.#project(guest).name);
  }

  /** Oldest first. */
  instances(project = DEFAULT_PROJECT): InstanceFacts[] {
    return this.#project(project)
      .instances.all()
      .map((instance) => instanceFacts(this.#cloud, instance));
  }

  instance(vm: string, project = DEFAULT_PROJECT): InstanceFacts | undefined {
    const instance = this.#find(vm, project);
    return instance && instanceFacts(this.#cloud, instance);
  }

  disks(project = DEFAULT_PROJECT): DiskFacts[] {
    return this.#project(project).disks.all().map(diskFacts);
  }

  /** It becomes its family's newest. Gives its path. */
  addImage(image: NewImage): string {
    return addImage(this.#cloud, this.#project(image.project ?? IMAGE_PROJECT), image).path;
  }

  /** For an image of `debian-cloud`, or a machine type. */
  deprecate(name: string, deprecation: Deprecation): void {
    const all = [...this.#project(IMAGE_PROJECT).images.all(), ...this.#cloud.machineTypes.all()];
    for (const thing of all) if (thing.name === name) thing.deprecation = deprecation;
  }

  setProjectMetadata(metadata: Labels, project = DEFAULT_PROJECT): void {
    this.#project(project).metadata = metadata;
  }

  removeImage(name: string, project = IMAGE_PROJECT): void {
    const found = this.#project(project);
    found.images.delete(findImage(found, name));
  }

  /** The name up to its first dash is its series, which decides what it supports. */
  addMachineType(name: string, cpus = 2, memoryMb = 4096): void {
    addMachineType(this.#cloud, name, cpus, memoryMb);
  }

  removeMachineType(name: string): void {
    const { machineTypes } = this.#cloud;
    for (const type of machineTypes.all()) if (type.name === name) machineTypes.delete(type);
  }

  /** Stops or deletes a Spot or preemptible VM, as its termination action says. */
  preempt(vm: string, project = DEFAULT_PROJECT): void {
    const instance = this.#running(vm, project);
    if (!isPreemptible(instance.config.scheduling)) throw new Error(`The instance ${vm} is not preemptible.`);
    preempt(this.#cloud, instance);
  }

  /** As a `poweroff` inside the guest would. */
  shutDownGuest(vm: string, project = DEFAULT_PROJECT): void {
    shutDownGuest(this.#cloud, this.#running(vm, project));
  }

  /** Moves the VM's last start back by its run limit, which therefore ends now. */
  reachRunLimit(vm: string, project = DEFAULT_PROJECT): void {
    const instance = this.#running(vm, project);
    const limitMs = runLimitMs(instance.config.scheduling);
    if (limitMs === undefined) throw new Error(`The instance ${vm} has no run limit.`);
    instance.startedAtMs = this.#cloud.clock.now() - limitMs;
    endRun(this.#cloud, instance);
  }

  /** Leaves the VM in this status, with no operation to explain it. */
  setStatus(vm: string, status: Status, project = DEFAULT_PROJECT): void {
    forceStatus(this.#cloud, this.#idle(vm, project), status);
  }

  /** Adds labels and metadata, as another tool would. */
  annotate(vm: string, added: { labels?: Labels; metadata?: Labels }, project = DEFAULT_PROJECT): void {
    const { config } = this.#idle(vm, project);
    const items = Object.entries(added.metadata ?? {}).map(([key, value]) => ({ key, value }));
    const kept = config.metadata.filter(({ key }) => !items.some((item) => item.key === key));
    config.labels = checkLabels({ ...config.labels, ...added.labels });
    config.metadata = readMetadata({ items: [...kept, ...items] });
  }

  /** Deletes the VM at once, even a protected one, with its auto-delete disks. */
  removeInstance(vm: string, project = DEFAULT_PROJECT): void {
    remove(this.#cloud, this.#idle(vm, project));
  }

  /**
   * The next operation of this type (`insert`, `start`, `setLabels`...) is accepted, and ends with this error code.
   * Gives a function that calls it off.
   */
  failNext(type: string, code: string, options: { message?: string; project?: string } = {}): () => void {
    const { message = `The operation failed: ${code}.`, project = DEFAULT_PROJECT } = options;
    return this.#foresee(project, { type, error: operationFailure(code, message) });
  }

  /** The next operation of this type stays RUNNING. Gives a function that completes it. */
  stallNext(type: string, project = DEFAULT_PROJECT): () => void {
    let stalled: Operation | undefined;
    const callOff = this.#foresee(project, { type, stall: (operation) => (stalled = operation) });
    return () => {
      callOff();
      stalled?.hurry();
    };
  }

  /** With undefined, the project goes back to the `quotas` setting. */
  setQuotas(quotas: Quotas | undefined, project = DEFAULT_PROJECT): void {
    this.#project(project).quotas = quotas;
  }

  /** Answers matching Compute Engine requests with 403 `rateLimitExceeded`. */
  throttle(match: RequestMatch = {}, options: FaultOptions = {}): Fault {
    const reply = rateLimited(
      "Quota exceeded for quota metric 'Queries' and limit 'Queries per minute'.",
    ).toReply();
    return this.faults.answer({ service: 'compute', ...match }, reply, options);
  }

  /** Drops the finished operations, and with them the memory of their request ids. */
  forgetOperations(project = DEFAULT_PROJECT): void {
    forgetOperations(this.#project(project), Infinity);
  }

  #project(name: string): Project {
    const project = this.#cloud.projects.get(name);
    if (!project) throw new Error(`The simulator has no project named ${name}.`);
    return project;
  }

  #foresee(project: string, mishap: Mishap): () => void {
    const found = this.#project(project);
    found.mishaps.push(mishap);
    return () => (found.mishaps = found.mishaps.filter((each) => each !== mishap));
  }

  #find(vm: string, project: string): Instance | undefined {
    return this.#project(project)
      .instances.all()
      .find(({ name, id }) => name === vm || id === vm);
  }

  #idle(vm: string, project: string): Instance {
    this.#find(vm, project)?.operation?.hurry();
    const instance = this.#find(vm, project);
    if (!instance) throw new Error(`The simulator has no instance ${vm} in project ${project}.`);
    return instance;
  }

  #running(vm: string, project: string): Instance {
    const instance = this.#idle(vm, project);
    if (instance.status !== 'RUNNING')
      throw new Error(`The instance ${vm} is ${instance.status}, not RUNNING.`);
    return instance;
  }
}
