import { expect } from 'chai';
import { answers, type Answer, type Api } from '../member.ts';
import type { Json } from '../../../support/json.ts';

export const TASK = 'OS-EXT-STS:task_state';
export const ZONE = 'OS-EXT-AZ:availability_zone';
export const VOLUMES = 'os-extended-volumes:volumes_attached';

/** What a server needs of the project that made it. */
interface Project {
  nova: Api;
  neutron: Api;
  until<T>(read: () => Promise<T>, wanted: (value: T) => unknown): Promise<T>;
  gone(api: Api, path: string): Promise<unknown>;
}

export class TestServer {
  readonly id: string;
  readonly path: string;
  readonly #project: Project;

  constructor(project: Project, id: string) {
    this.#project = project;
    this.id = id;
    this.path = `/servers/${id}`;
  }

  async show(version = '2.93'): Promise<Json> {
    return (await this.#project.nova.at(`compute ${version}`).read(this.path)).server;
  }

  act(action: string, body: unknown = null, version = '2.93'): Promise<Answer> {
    return this.#project.nova.at(`compute ${version}`).post(`${this.path}/action`, { [action]: body });
  }

  until(wanted: (server: Json) => unknown): Promise<Json> {
    return this.#project.until(() => this.show(), wanted);
  }

  /** Waits for it to rest in this status. */
  async reaches(status: string): Promise<Json> {
    const server = await this.until((seen) => [status, 'ERROR'].includes(seen.status) && !seen[TASK]);
    expect(server.status, server.fault?.message).to.equal(status);
    return server;
  }

  /** Has an action accepted, and waits for the status that it should end in. */
  async run(action: string, body: unknown, status: string): Promise<Json> {
    await answers(
      action.startsWith('confirm') ? 204 : action === 'rescue' ? 200 : 202,
      this.act(action, body),
    );
    return this.reaches(status);
  }

  /** Newest first. */
  async actions(): Promise<Json[]> {
    return (await this.#project.nova.read(`${this.path}/os-instance-actions`)).instanceActions;
  }

  async ports(): Promise<Json[]> {
    return (await this.#project.neutron.read(`/ports?device_id=${this.id}`)).ports;
  }

  async setMetadata(metadata: Record<string, string>): Promise<void> {
    await answers(200, this.#project.nova.post(`${this.path}/metadata`, { metadata }));
  }

  async delete(): Promise<void> {
    const { nova } = this.#project;
    await answers(204, nova.delete(this.path));
    await this.#project.gone(nova, this.path);
  }

  /** Deletes it from whatever state a test left it in. */
  async discard(): Promise<void> {
    const { status, body } = await this.#project.nova.get(this.path);
    if (status === 404) return;
    if (body.server?.locked) await this.act('unlock');
    await this.delete();
  }
}
