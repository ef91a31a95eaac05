import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import type { LoggedRequest } from '../../src/sandbox/simulator/request-log.ts';
import type { Reply } from '../../src/sandbox/simulator/service.ts';

/**
 * A folder with a `<cloud>.json` for each vendor: its `operations` (method, path, query, request, response) and the
 * JSON Schema `definitions` that they refer to. The files are the vendors' work, so they are not in this repository.
 */
const FOLDER = process.env.DROVER_CONTRACTS ?? '../shared/contracts';

const loaded = new Map<string, ReturnType<typeof load>>();

function load(cloud: string) {
  const file = join(FOLDER, `${cloud}.json`);
  if (process.env.DROVER_CONTRACTS === undefined && !existsSync(file)) return undefined;
  const { operations, definitions } = JSON.parse(readFileSync(file, 'utf8'));
  const formats = { 'date-time': (text: string) => !Number.isNaN(Date.parse(text)) };
  const ajv = new Ajv({ strict: false, unicodeRegExp: false, formats }).addSchema({ definitions }, cloud);
  const faultsIn = (schema, value): string[] => {
    if (!schema)
      return value === undefined || Object.keys(value).length === 0 ? [] : ['there should be no body'];
    const validate = schema.$ref ? ajv.getSchema(cloud + schema.$ref) : ajv.compile(schema);
    if (validate(JSON.parse(JSON.stringify(value ?? {})))) return [];
    return validate.errors.map(
      ({ instancePath, message, params }) => `${instancePath} ${message} ${JSON.stringify(params)}`,
    );
  };
  // A protobuf Any names its own definition in `@type`, at whatever depth it lies.
  const faultsInAny = (value): string[] => {
    if (typeof value !== 'object' || value === null) return [];
    const { '@type': type, ...fields } = value;
    const inner = Object.values(fields).flatMap(faultsInAny);
    if (type === undefined) return inner;
    const name = type.split('.').at(-1);
    if (name !== 'Empty' && !definitions[name]) return [`unknown @type ${type}`];
    const faults = faultsIn(name === 'Empty' ? null : { $ref: `#/definitions/${name}` }, fields);
    return [...faults.map((fault) => `${name}: ${fault}`), ...inner];
  };
  // A parameter stops at a colon, which begins a verb.
  const routes = operations.map((operation) => ({
    ...operation,
    pattern: new RegExp(`^${operation.path.replace(/\{\w+\}/g, '[^/:]+')}$`),
  }));
  return { routes, faultsIn, faultsInAny };
}

/**
 * Give `onExchange` to a simulator, and assert afterwards that `violations` is empty. It checks each request, and each
 * successful reply, against the vendor's own definition of its API, where that is at hand. A path is taken from
 * `root` on. `isOutside` names the calls that the definition does not cover, such as logins.
 */
export function contractChecker(
  cloud: string,
  root: RegExp,
  isOutside: (request: LoggedRequest) => boolean = () => false,
) {
  if (!loaded.has(cloud)) loaded.set(cloud, load(cloud));
  const contract = loaded.get(cloud);
  const violations: string[] = [];

  function onExchange(request: LoggedRequest, reply: Reply) {
    if (!contract || isOutside(request)) return;
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const path = pathname.slice(Math.max(pathname.search(root), 0));
    const routes = contract.routes.filter(
      ({ method, pattern }) => method === request.method && pattern.test(path),
    );
    // A literal path beats one with parameters, and operations that share a path differ by their bodies.
    const route =
      routes.find(
        (each) => each.path === path && contract.faultsIn(each.request, request.body).length === 0,
      ) ?? routes[0];
    const faults = route
      ? [
          ...[...searchParams.keys()]
            .filter((key) => !route.query.includes(key))
            .map((key) => `unknown query key ${key}`),
          ...contract.faultsIn(route.request, request.body).map((fault) => `request: ${fault}`),
          ...(reply.status < 300
            ? [...contract.faultsIn(route.response, reply.body), ...contract.faultsInAny(reply.body)].map(
                (fault) => `reply: ${fault}`,
              )
            : []),
        ]
      : ['unknown route'];
    violations.push(...faults.map((fault) => `${request.method} ${path}: ${fault}`));
  }
  return { onExchange, violations, isActive: contract !== undefined };
}
