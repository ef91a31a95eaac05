import type { Routes } from '../../simulator/router.ts';
import type { Cloud } from '../cloud.ts';
import type { Collection, Resource } from '../collection.ts';
import { REGION, type Project } from '../model.ts';
import { ApiError, invalid, notFound } from '../protocol/errors.ts';
import type { Version } from '../protocol/formats.ts';

/** One authorised request. */
export interface Call {
  cloud: Cloud;
  version: Version;
  /** The project that the caller belongs to. */
  caller: Project;
  /** The project in the path. */
  project: Project;
  /** `zones/<zone>`, `global` or `aggregated`. */
  scope: string;
  query: URLSearchParams;
  bytes: Buffer;
}

/** Patterns begin below the scope. A handler gives the body of a 200, or throws an ApiError. */
export type ComputeRoutes = Routes<Call, object | Promise<object>>;

export function find<Row extends Resource>(
  call: Call,
  rows: Collection<Row>,
  kind: string,
  name: string,
): Row {
  const row = rows.get(call.scope, name);
  if (!row) throw notFound(`projects/${call.project.name}/${call.scope}/${kind}/${name}`);
  return row;
}

export function queryFlag(call: Call, name: string): boolean | undefined {
  const value = call.query.get(name);
  if (value === null) return undefined;
  if (value !== 'true' && value !== 'false') throw invalid(name, value, 'Must be true or false.');
  return value === 'true';
}

/** The project, if the caller may use it. */
export function openProject(cloud: Cloud, caller: Project, name: string, forImages = false): Project {
  // A number works in a request, but every link comes back with the id.
  const project = cloud.projects.get(name) ?? cloud.findProject(({ number }) => number === name);
  if (!project) throw notFound(`projects/${name}`);
  if (project.members.has(caller.name) || (forImages && project.isPublic)) return project;
  throw new ApiError(403, `Required 'compute.projects.get' permission for 'projects/${name}'`);
}

const REFERENCE =
  /^(?:https:\/\/(?:www|compute)\.googleapis\.com\/compute\/(?:v1|beta)\/|\/)?(?:projects\/([^/]+)\/)?(global|(?:zones|regions)\/[^/]+)\/(\w+)\/((?:family\/)?[^/]+)$/;

/** Reads a full or partial URL of a resource of this kind, which must be in `scope`. A bare name is not one. */
export function reference(call: Call, field: string, url: string, kind: string, scope = call.scope) {
  const [, projectName = call.project.name, givenScope, givenKind, name = ''] = REFERENCE.exec(url) ?? [];
  if (givenKind !== kind) throw invalid(field, url, 'The URL is malformed.');
  if (givenScope !== scope) throw invalid(field, url, `The resource must be in '${scope}'.`);
  const project = openProject(call.cloud, call.caller, projectName, kind === 'images');
  return { project, name, path: `projects/${project.name}/${scope}/${kind}/${name}` };
}

export const REGIONAL = `regions/${REGION}`;

export const missing = (field: string, url: string) =>
  invalid(field, url, 'The referenced resource cannot be found.');
