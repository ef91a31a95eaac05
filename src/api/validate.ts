import { isIPv4, isIPv6 } from 'node:net';
import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import { KINDS, type Kind } from './kinds.ts';
import type { Rule } from './rules.ts';

export interface Fault {
  /** Such as `spec.dataDisks[0].sizeGiB`. */
  field: string;
  message: string;
}

/** A keyword that fails with messages of our own, instead of the inner workings of `anyOf` and `not`. */
function keywordCheck(complaints: (value: never) => string[]) {
  const check: ((value: never) => boolean) & { errors?: Partial<ErrorObject>[] } = (value) => {
    check.errors = complaints(value).map((message) => ({ message }));
    return check.errors.length === 0;
  };
  return check as (value: unknown) => boolean;
}

const ruleCompiler = new Ajv2020({ strict: false, meta: false, validateSchema: false });

const ajv = new Ajv2020({
  allErrors: true,
  meta: false,
  validateSchema: false,
  code: { optimize: false },
  formats: { ipv4: isIPv4, ipv6: isIPv6 },
})
  .addKeyword({
    keyword: 'rules',
    compile(rules: Rule[]) {
      const checks = rules.map(({ message, schema }) => ({ message, holds: ruleCompiler.compile(schema) }));
      return keywordCheck((value) =>
        checks.filter(({ holds }) => !holds(value)).map(({ message }) => message),
      );
    },
  })
  .addKeyword({
    keyword: 'keyedBy',
    type: 'array',
    compile: (key: string) =>
      keywordCheck((items: (Record<string, unknown> | null)[]) =>
        items
          .map((item) => item?.[key])
          .filter((value, index, values) => values.indexOf(value) < index)
          .map((value) => `has two items with the ${key} ${JSON.stringify(value)}`),
      ),
  });

/** Only the data tells a list's index from a map's key of digits. */
function fieldAt(pointer: string, spec: unknown): string {
  let [field, value] = ['spec', spec];
  for (const step of pointer.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    field += Array.isArray(value) ? `[${key}]` : `.${key}`;
    value = (value as Record<string, unknown>)[key];
  }
  return field;
}

function faultOf(field: string, { keyword, params, message = 'is not valid' }: ErrorObject): Fault {
  switch (keyword) {
    case 'additionalProperties':
      return { field: `${field}.${String(params.additionalProperty)}`, message: 'is not a known field' };
    case 'required':
      return { field: `${field}.${String(params.missingProperty)}`, message: 'is required' };
    case 'enum':
      return { field, message: `must be one of ${(params.allowedValues as string[]).join(', ')}` };
    default:
      return { field, message };
  }
}

/** Compiling blocks the event loop, for long enough on a starved CPU to cost a leader its Lease. */
export function compileValidators(): void {
  for (const kind of KINDS) ajv.compile(kind.spec);
}

/** Checks a spec as the API server would under this release's CRD. */
export function validateSpec(kind: Kind, spec: unknown): Fault[] {
  const validate: ValidateFunction = ajv.compile(kind.spec); // ajv caches by schema
  if (validate(spec)) return [];
  return (validate.errors ?? []).map((error) => faultOf(fieldAt(error.instancePath, spec), error));
}
