import { randomBytes } from 'node:crypto';
import type { Clock } from '../../../runtime/clock.ts';
import type { Ids } from '../../simulator/ids.ts';
import { sameText } from '../formats.ts';
import type { Quotas } from '../settings.ts';

export interface Project {
  id: string;
  name: string;
  quotas?: Quotas;
}

/** A member of exactly one project, whose name it shares. */
export interface User {
  id: string;
  name: string;
  password: string;
  project: Project;
}

export interface ApplicationCredential {
  id: string;
  name: string;
  secret: string;
  user: User;
}

export interface Token {
  id: string;
  user: User;
  project: Project | undefined;
  methods: string[];
  credential: ApplicationCredential | undefined;
  issuedAtMs: number;
  expiresAtMs: number;
}

/** Keystone's records. */
export class Directory {
  readonly projects = new Map<string, Project>();
  readonly users = new Map<string, User>();
  readonly credentials = new Map<string, ApplicationCredential>();
  readonly #tokens = new Map<string, Token>();
  readonly #clock: Clock;
  readonly #ids: Ids;

  constructor(clock: Clock, ids: Ids) {
    this.#ids = ids;
    this.#clock = clock;
  }

  addMember(name: string): User {
    if (this.userNamed(name)) throw new Error(`The simulator already has a project named ${name}.`);
    const project = { id: this.#ids.hex('project'), name };
    const user = { id: this.#ids.hex('user'), name, password: `${name}-password`, project };
    this.projects.set(project.id, project);
    this.users.set(user.id, user);
    return user;
  }

  userNamed(name: string): User | undefined {
    return [...this.users.values()].find((user) => sameText(user.name, name));
  }

  addCredential(
    user: User,
    name: string,
    secret = randomBytes(32).toString('base64url'),
  ): ApplicationCredential {
    const credential = { id: this.#ids.hex('credential'), name, secret, user };
    this.credentials.set(credential.id, credential);
    return credential;
  }

  deleteCredential(id: string): void {
    this.credentials.delete(id);
    this.revoke((token) => token.credential?.id === id);
  }

  issue(grant: Omit<Token, 'id' | 'issuedAtMs'>): Token {
    const issuedAtMs = this.#clock.now();
    for (const old of this.#tokens.values()) {
      if (old.expiresAtMs > issuedAtMs) break;
      this.#tokens.delete(old.id);
    }
    const token = { ...grant, id: `gAAAAA${randomBytes(48).toString('base64url')}`, issuedAtMs };
    this.#tokens.set(token.id, token);
    return token;
  }

  validToken(id: string | undefined): Token | undefined {
    const token = this.#tokens.get(id ?? '');
    return token && token.expiresAtMs > this.#clock.now() ? token : undefined;
  }

  revoke(chosen: (token: Token) => boolean): void {
    for (const token of this.#tokens.values()) if (chosen(token)) this.#tokens.delete(token.id);
  }
}
