/**
 * Rules across fields. Each is declared once and has two forms: CEL for the API server,
 * and JSON Schema for validation without one.
 */

export interface Test {
  cel: string;
  schema: object;
}

export interface Rule extends Test {
  message: string;
}

function nested(path: string, leaf: object): object {
  return path
    .split('.')
    .reduceRight((inner, key) => ({ type: 'object', required: [key], properties: { [key]: inner } }), leaf);
}

/** The field at this dotted path is set. */
export function has(path: string): Test {
  const parts = path.split('.');
  const guards = parts.map((_, end) => `has(self.${parts.slice(0, end + 1).join('.')})`);
  return { cel: guards.length > 1 ? `(${guards.join(' && ')})` : guards.join(''), schema: nested(path, {}) };
}

export function equals(path: string, value: string | boolean): Test {
  return {
    cel: `(${has(path).cel} && self.${path} == ${JSON.stringify(value)})`,
    schema: nested(path, { const: value }),
  };
}

export function not(test: Test): Test {
  return { cel: `!${test.cel}`, schema: { not: test.schema } };
}

export function anyOf(...tests: Test[]): Test {
  return {
    cel: `(${tests.map(({ cel }) => cel).join(' || ')})`,
    schema: { anyOf: tests.map(({ schema }) => schema) },
  };
}

export function allOf(...tests: Test[]): Test {
  return not(anyOf(...tests.map(not)));
}

export function implies(condition: Test, consequence: Test): Test {
  return anyOf(not(condition), consequence);
}

export function rule(message: string, test: Test): Rule {
  return { ...test, message };
}

export function exactlyOneOf(...paths: string[]): Rule {
  return rule(`set exactly one of ${paths.join(', ')}`, {
    cel: `[${paths.map((path) => has(path).cel).join(', ')}].exists_one(isSet, isSet)`,
    schema: { oneOf: paths.map((path) => has(path).schema) },
  });
}

export function atMostOneOf(...paths: string[]): Rule {
  return rule(
    `set at most one of ${paths.join(', ')}`,
    implies(anyOf(...paths.map(has)), exactlyOneOf(...paths)),
  );
}

export function excludes(path: string, ...others: string[]): Rule {
  return rule(`${path} excludes ${others.join(', ')}`, implies(has(path), not(anyOf(...others.map(has)))));
}

/** For a list: at most one item has this flag set to true. */
export function atMostOneFlagged(flag: string): Rule {
  return rule(`at most one item may be ${flag}`, {
    cel: `self.filter(item, has(item.${flag}) && item.${flag}).size() <= 1`,
    schema: { contains: equals(flag, true).schema, minContains: 0, maxContains: 1 },
  });
}

/** For a list. */
export function noItem(test: Test): Test {
  return {
    cel: `self.all(item, !${test.cel.replaceAll('self.', 'item.')})`,
    schema: { items: not(test).schema },
  };
}

/** Only the API server knows the old value, so the JSON Schema form accepts everything. */
export function immutable(field: string, valueIfUnset = ''): Rule {
  const value = (object: string) =>
    `(has(${object}.${field}) ? ${object}.${field} : ${JSON.stringify(valueIfUnset)})`;
  return rule(`${field} cannot be changed`, { cel: `${value('self')} == ${value('oldSelf')}`, schema: {} });
}
