import type { Static, TSchema } from 'typebox/type';
import { createRouter, type Routes } from '../simulator/router.ts';
import { header, type Reply, type Service, type ServiceRequest } from '../simulator/service.ts';
import { STANDARD_IMAGES, type Cloud } from './cloud.ts';
import type { Collection } from './collection.ts';
import type { ServiceAccount } from './directory.ts';
import { CODE, errorReply, invalid, refusalReply, refuse } from './errors.ts';
import type { Resource } from './model.ts';
import type { Order } from './operations.ts';
import { decode, encode } from './wire.ts';

/** Who is asking what of the cloud, and so what they may see. */
export class Caller {
  readonly cloud: Cloud;
  readonly account: ServiceAccount;

  constructor(cloud: Cloud, account: ServiceAccount) {
    this.cloud = cloud;
    this.account = account;
  }

  /** Refuses a folder that the caller may not work in. The public images are there for all to `read`. */
  checkFolder(id: string, purpose: 'read' | 'write'): void {
    if (id === '') invalid('Request validation error: folderId: field is required');
    if (purpose === 'read' && id === STANDARD_IMAGES) return;
    if (!this.cloud.directory.folders.has(id)) refuse(CODE.notFound, `Folder with id ${id} not found`);
    if (!this.account.roles.has(id)) refuse(CODE.permissionDenied, 'Permission denied');
  }

  /** The resource that a path names. */
  find<Row extends Resource>(rows: Collection<Row>, id: string): Row {
    const row = rows.get(id);
    const isHidden = row && !this.#mayUse(row) && this.cloud.settings.foreignResourceCode === CODE.notFound;
    if (!row || isHidden) refuse(CODE.notFound, `${rows.kind} ${id} not found`);
    return this.#permitted(row);
  }

  /** A resource that a body names. */
  refer<Row extends { folderId: string }>(
    kind: string,
    rows: { get(id: string): Row | undefined },
    id: string,
  ): Row {
    return this.#permitted(rows.get(id) ?? this.missing(kind, id));
  }

  missing(kind: string, id: string): never {
    refuse(this.cloud.settings.missingReferenceCode, `${kind} ${id} not found`);
  }

  #mayUse({ folderId }: { folderId: string }): boolean {
    return folderId === STANDARD_IMAGES || this.account.roles.has(folderId);
  }

  #permitted<Row extends { folderId: string }>(row: Row): Row {
    return this.#mayUse(row) ? row : refuse(CODE.permissionDenied, 'Permission denied');
  }
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** One authenticated request. */
export class Call extends Caller {
  readonly #request: ServiceRequest;

  constructor(cloud: Cloud, account: ServiceAccount, request: ServiceRequest) {
    super(cloud, account);
    this.#request = request;
  }

  query(name: string): string {
    return this.#request.query.get(name) ?? '';
  }

  body<Schema extends TSchema>(schema: Schema): Static<Schema> {
    return decodeBody(schema, this.#request);
  }

  reply(message: object): Reply {
    return { status: 200, body: encode(message, this.cloud.settings) };
  }

  operate(order: Order): Reply {
    const { operations, clock } = this.cloud;
    const { view } = operations.submit(order, this.account.id);
    const key = this.#key();
    if (key)
      operations.keys.set(key, { operationId: view.id, request: this.#summary(), usedAtMs: clock.now() });
    return this.reply(view);
  }

  /** The operation that this request's `Idempotency-Key` began, as it now stands. */
  replay(): Reply | undefined {
    const { operations, settings, clock } = this.cloud;
    const first = operations.keys.get(this.#key() ?? '');
    const operation = first && operations.get(first.operationId);
    if (!operation || clock.now() - first.usedAtMs >= settings.idempotencyTtlMs) return undefined;
    if (settings.reusedKey === 'refuse' && first.request !== this.#summary()) {
      invalid('The idempotency key was already used for a different request');
    }
    return this.reply(operation.view);
  }

  #key(): string | undefined {
    const key = header(this.#request, 'idempotency-key');
    if (key === undefined || this.#request.method === 'GET') return undefined;
    if (!UUID.test(key)) invalid('Idempotency-Key must be a UUID');
    return `${this.account.id} ${key}`;
  }

  #summary(): string {
    const { method, path, body } = this.#request;
    return JSON.stringify([method, path, body]);
  }
}

export function decodeBody<Schema extends TSchema>(
  schema: Schema,
  { body, bytes }: ServiceRequest,
): Static<Schema> {
  if (body === undefined && bytes.length > 0) invalid('The request body is not valid JSON');
  return decode(schema, body ?? {});
}

/** A service whose every route needs an IAM token. */
export function authenticatedService(
  cloud: Cloud,
  name: string,
  mount: string,
  routes: Routes<Call>,
): Service {
  const route = createRouter(routes);
  const tokenOf = (request: ServiceRequest) =>
    cloud.directory.token(/^Bearer (.+)$/i.exec(header(request, 'authorization') ?? '')?.[1] ?? '');
  return {
    name,
    mounts: [mount],
    errorReply,
    projectOf: (request) => tokenOf(request)?.account.folderId,
    handle(request) {
      try {
        const token = tokenOf(request) ?? refuse(CODE.unauthenticated, 'The token is invalid');
        if (token.expiresAtMs <= cloud.clock.now()) refuse(CODE.unauthenticated, 'The token has expired');
        const call = new Call(cloud, token.account, request);
        // A path that leads nowhere gets the proxy's bare 404, which says nothing about any resource.
        return call.replay() ?? route(request.method, request.path, call) ?? { status: 404 };
      } catch (error) {
        return refusalReply(error);
      }
    },
  };
}
