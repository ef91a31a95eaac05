import { randomBytes } from 'node:crypto';
import { UnsecuredJWT } from 'jose';
import type { Clock } from '../../../runtime/clock.ts';
import { header, type ServiceRequest } from '../../simulator/service.ts';
import type { Project } from '../model.ts';

export const SCOPE_PREFIX = 'https://www.googleapis.com/auth/';

export interface Grant {
  project: Project;
  scopes: string[];
  /** It stands for an outside identity, not for the project's service account. */
  isFederated: boolean;
}

export function audienceOf({ number }: Project): string {
  return `//iam.googleapis.com/projects/${number}/locations/global/workloadIdentityPools/drover/providers/kubernetes`;
}

export function hasScope(grant: Grant, ...names: string[]): boolean {
  return names.some((name) => grant.scopes.includes(SCOPE_PREFIX + name));
}

/** Google's access tokens, and the subject tokens of the outside issuer that its identity pools trust. */
export class Tokens {
  readonly #clock: Clock;
  readonly #access = new Map<string, Grant & { expiresAtMs: number }>();
  readonly #subjects = new Map<string, { project: Project; expiresAtMs: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  issue(grant: Grant, ttlMs: number): string {
    this.#forget(({ expiresAtMs }) => expiresAtMs <= this.#clock.now());
    const token = `ya29.${randomBytes(32).toString('base64url')}`;
    this.#access.set(token, { ...grant, expiresAtMs: this.#clock.now() + ttlMs });
    return token;
  }

  /** What the request's bearer token grants, if it is valid. */
  grantOf(request: ServiceRequest): Grant | undefined {
    const grant = this.#access.get(/^Bearer (.+)$/.exec(header(request, 'authorization') ?? '')?.[1] ?? '');
    return grant && grant.expiresAtMs > this.#clock.now() ? grant : undefined;
  }

  revoke(project?: Project): void {
    this.#forget((grant) => grant.project === (project ?? grant.project));
  }

  issueSubject(project: Project, ttlMs: number): string {
    const expiresAtMs = this.#clock.now() + ttlMs;
    const token = new UnsecuredJWT({
      sub: 'system:serviceaccount:drover:drover',
      aud: `https:${audienceOf(project)}`,
      exp: Math.floor(expiresAtMs / 1000),
      jti: randomBytes(16).toString('hex'),
    }).encode();
    this.#subjects.set(token, { project, expiresAtMs });
    return token;
  }

  isSubjectFor(project: Project, token: string): boolean {
    const subject = this.#subjects.get(token);
    return subject?.project === project && subject.expiresAtMs > this.#clock.now();
  }

  #forget(test: (grant: Grant & { expiresAtMs: number }) => boolean): void {
    for (const [token, grant] of this.#access) if (test(grant)) this.#access.delete(token);
  }
}
