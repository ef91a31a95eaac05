import { stringify } from 'yaml';
import { systemClock, type Clock } from '../../runtime/clock.ts';
import { Contents } from '../simulator/contents.ts';
import type { Faults } from '../simulator/faults.ts';
import { Ids } from '../simulator/ids.ts';
import type { RequestLog } from '../simulator/request-log.ts';
import { startSimulatorServer, type ListenOptions, type SimulatorServer } from '../simulator/server.ts';
import { cinder } from './cinder/api.ts';
import { Cloud } from './cloud.ts';
import { glance } from './glance/api.ts';
import { ADMIN_PROJECT_ID, type Image } from './glance/images.ts';
import { projectFacts, serverFacts, type ProjectFacts, type ServerFacts } from './inspect.ts';
import { keystone, REGION } from './keystone/api.ts';
import type { User } from './keystone/directory.ts';
import { neutron } from './neutron/api.ts';
import { nova } from './nova/api.ts';
import type { Flavor, Server, State } from './nova/model.ts';
import { addFlavor, addImage, seedCloud, seedProject, type SeededNetwork } from './seed.ts';
import { applySettings, type OpenStackSettings, type Quotas } from './settings.ts';

export interface OpenStackOptions extends ListenOptions, Partial<OpenStackSettings> {
  /** Decides the ids that it hands out. Default: a random one. */
  seed?: string;
  clock?: Clock;
}

export interface CredentialFacts {
  id: string;
  name: string;
  secret: string;
  /** Logs in with this credential. */
  cloudsYaml: string;
}

const DEFAULT_PROJECT = 'demo';

/** Starts Keystone, Nova, Glance, Neutron and Cinder on one loopback port, with projects `demo` and `other`. */
export async function startOpenStack(options: OpenStackOptions = {}): Promise<OpenStackSimulator> {
  const { clock = systemClock, seed, port, tls, ...chosen } = options;
  const cloud = new Cloud(clock, applySettings(chosen), new Ids(seed));
  seedCloud(cloud);
  seedProject(cloud, DEFAULT_PROJECT);
  seedProject(cloud, 'other');
  const services = [nova, neutron, cinder, glance, keystone].map((service) => service(cloud));
  const { settings, timers } = cloud;
  return new OpenStackSimulator(
    cloud,
    await startSimulatorServer({ services, settings, timers, clock, port, tls }),
  );
}

/** The view from outside the API: what the cloud's administrators, or bad luck, could do. */
export class OpenStackSimulator {
  /** Services are below it at /identity, /compute, /image, /network and /volume, which are their names too. */
  readonly url: string;
  readonly authUrl: string;
  readonly requests: RequestLog;
  readonly faults: Faults;
  readonly contents: Contents;
  readonly close: () => Promise<void>;
  readonly #cloud: Cloud;

  constructor(cloud: Cloud, server: SimulatorServer) {
    this.#cloud = cloud;
    this.contents = cloud.contents;
    this.url = server.url;
    this.authUrl = `${server.url}/identity/v3`;
    this.requests = server.requests;
    this.faults = server.faults;
    this.close = server.close;
  }

  /** Changes settings on the running cloud. One given as undefined goes back to its default. */
  configure(changes: Partial<OpenStackSettings>): void {
    Object.assign(this.#cloud.settings, applySettings(changes, this.#cloud.settings));
  }

  /** A clouds.yaml with one entry, `sandbox`, that logs in to the project with its user's present password. */
  cloudsYaml(project = DEFAULT_PROJECT): string {
    const { name, password } = this.#user(project);
    const domains = { user_domain_name: 'Default', project_domain_name: 'Default' };
    return this.#cloudsYaml({}, { username: name, password, project_name: project, ...domains });
  }

  project(name = DEFAULT_PROJECT): ProjectFacts {
    return projectFacts(this.#cloud, this.#user(name));
  }

  /** Adds a project with its own user, networks (by default all three), security groups and key pair. */
  addProject(name?: string, options: { networks?: SeededNetwork[]; quotas?: Quotas } = {}): ProjectFacts {
    const cloud = this.#cloud;
    const user = seedProject(cloud, name ?? `project-${cloud.directory.projects.size + 1}`, options.networks);
    user.project.quotas = options.quotas;
    return projectFacts(cloud, user);
  }

  /** With undefined, the project goes back to the `quotas` setting. */
  setQuotas(quotas: Quotas | undefined, project = DEFAULT_PROJECT): void {
    this.#user(project).project.quotas = quotas;
  }

  /** Revokes the tokens of one project's user, or of everyone. */
  revokeTokens(project?: string): void {
    const user = project === undefined ? undefined : this.#user(project);
    this.#cloud.directory.revoke((token) => token.user === (user ?? token.user));
  }

  /** As in Keystone, this also revokes the user's tokens. */
  changePassword(password: string, project = DEFAULT_PROJECT): void {
    this.#user(project).password = password;
    this.revokeTokens(project);
  }

  addApplicationCredential(project = DEFAULT_PROJECT): CredentialFacts {
    const { directory } = this.#cloud;
    const { id, name, secret } = directory.addCredential(
      this.#user(project),
      `credential-${directory.credentials.size + 1}`,
    );
    const auth = { application_credential_id: id, application_credential_secret: secret };
    return { id, name, secret, cloudsYaml: this.#cloudsYaml({ auth_type: 'v3applicationcredential' }, auth) };
  }

  removeApplicationCredential(id: string): void {
    this.#cloud.directory.deleteCredential(id);
  }

  /** Gives its id. Names may repeat. One with more than 1,000 vCPUs finds no host. */
  addFlavor(flavor: Partial<Flavor> & { name: string }): string {
    return addFlavor(this.#cloud, flavor);
  }

  removeFlavor(id: string): void {
    this.#cloud.compute.flavors.delete(id);
  }

  /** Gives its id. Public and active unless the fields, which are Glance's own, say otherwise. Names may repeat. */
  addImage(image: Partial<Image> & { name: string }): string {
    return addImage(this.#cloud, image);
  }

  /** A network of the cloud's own that every project can use. Gives its id. */
  addSharedNetwork(name: string, cidr: string): string {
    const { networking } = this.#cloud;
    const network = networking.addNetwork(ADMIN_PROJECT_ID, { name, shared: true });
    networking.addSubnet(network, cidr, { name });
    return network.id;
  }

  removeImage(id: string): void {
    this.#cloud.images.remove(id);
  }

  /** The id of the oldest image with this name. */
  imageId(name: string): string {
    const image = this.#cloud.images.table.all().find((each) => each.name === name);
    if (!image) throw new Error(`The simulator has no image named ${name}.`);
    return image.id;
  }

  /** For the image of a server, that of the one that the server was built from. */
  imageName(id: string): string | undefined {
    const { name, properties } = this.#cloud.images.table.all().find((image) => image.id === id) ?? {};
    const base = properties?.base_image_ref;
    return typeof base === 'string' ? this.imageName(base) : (name ?? undefined);
  }

  /** Undefined once the server is deleted. */
  server(id: string): ServerFacts | undefined {
    const server = this.#cloud.compute.find(id);
    return server && serverFacts(server);
  }

  /** Oldest first. Soft-deleted ones are included. */
  servers(project = DEFAULT_PROJECT): ServerFacts[] {
    const all = this.#cloud.compute.servers.ownedBy(this.#user(project).project.id);
    return all.filter((server) => !server.gone).map(serverFacts);
  }

  /** Stops whatever the server is doing and leaves it in this state: a migration, a crash, a stuck task. */
  setServerState(id: string, state: Partial<State>, faultMessage?: string): void {
    const server = this.#server(id);
    const now = this.#cloud.clock.now();
    server.abandonTask?.();
    Object.assign(server, { taskState: null, ...state, updatedAtMs: now });
    server.deleting = false;
    if (faultMessage) server.fault = { code: 500, message: faultMessage, createdAtMs: now };
  }

  /** Sets or lifts an administrator's lock, which a member cannot undo. */
  setAdminLock(id: string, locked: boolean, reason?: string): void {
    const server = this.#server(id);
    server.lock = locked ? { by: 'admin', reason: reason ?? null } : undefined;
    server.updatedAtMs = this.#cloud.clock.now();
  }

  #server(id: string): Server {
    const server = this.#cloud.compute.find(id);
    if (!server) throw new Error(`The simulator has no server ${id}.`);
    return server;
  }

  #user(project: string): User {
    const user = this.#cloud.directory.userNamed(project);
    if (!user) throw new Error(`The simulator has no project named ${project}.`);
    return user;
  }

  #cloudsYaml(fields: object, auth: object): string {
    const common = { region_name: REGION, interface: 'public', identity_api_version: 3 };
    return stringify({
      clouds: { sandbox: { ...fields, auth: { auth_url: this.authUrl, ...auth }, ...common } },
    });
  }
}
