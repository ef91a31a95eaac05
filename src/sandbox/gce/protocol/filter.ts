import { isRecord } from '../../simulator/service.ts';
import { invalid } from './errors.ts';

type Test = (resource: unknown) => boolean;

const TERM = /^([\w.-]+)\s*(!=|<=|>=|[=<>:]|(?<=\s)(?:eq|ne)\s)\s*(?:"([^"]*)"|'([^']*)'|([^\s()"']+))/;
const TIME = /^\d{4}-\d\d-\d\dT/;

/**
 * Compiles a list's `filter`: comparisons, `field:*`, parentheses, AND (also implied) and OR, which binds tighter.
 * The older `eq` and `ne` take a regular expression, and cannot be mixed with the other operators.
 */
export function compileFilter(text: string): Test {
  let rest = text.trim();
  const styles = new Set<boolean>();
  const refuse = () => invalid('filter', text, 'Invalid list filter expression.');

  function take(pattern: RegExp) {
    const match = pattern.exec(rest);
    if (match) rest = rest.slice(match[0].length).trimStart();
    return match;
  }
  function all(): Test {
    const tests = [any()];
    while (take(/^AND\b/) ?? /^[^)]/.test(rest)) tests.push(any());
    return (resource) => tests.every((test) => test(resource));
  }
  function any(): Test {
    const tests = [term()];
    while (take(/^OR\b/)) tests.push(term());
    return (resource) => tests.some((test) => test(resource));
  }
  function term(): Test {
    if (take(/^\(/)) {
      const inner = all();
      if (!take(/^\)/)) throw refuse();
      return inner;
    }
    const match = take(TERM);
    if (!match) throw refuse();
    const [, field = '', operator = ''] = match;
    styles.add(/^\w/.test(operator));
    try {
      return comparison(field.split('.'), operator.trim(), match[3] ?? match[4] ?? match[5] ?? '');
    } catch {
      throw refuse();
    }
  }

  if (rest === '') return () => true;
  const test = all();
  if (rest !== '' || styles.size > 1) throw refuse();
  return test;
}

function comparison(path: string[], operator: string, wanted: string): Test {
  const holds = predicate(operator, wanted);
  const negated = operator === '!=' || operator === 'ne';
  return (resource) => valuesAt(resource, path).some(holds) !== negated;
}

function predicate(operator: string, wanted: string): (value: string) => boolean {
  if (operator === 'eq' || operator === 'ne') {
    const pattern = new RegExp(`^(?:${wanted})$`);
    return (value) => pattern.test(value);
  }
  if (/[<>]/.test(operator)) {
    return (value) => operator.includes('<=>'.charAt(order(value, wanted) + 1));
  }
  return (value) => (wanted.endsWith('*') ? value.startsWith(wanted.slice(0, -1)) : value === wanted);
}

function order(value: string, wanted: string): number {
  const rank = (text: string) =>
    TIME.test(text) ? Date.parse(text) : /^\d+$/.test(text) ? Number(text) : text;
  return Number(rank(value) > rank(wanted)) - Number(rank(value) < rank(wanted));
}

function valuesAt(value: unknown, path: string[]): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path));
  const [key, ...below] = path;
  if (key !== undefined)
    return isRecord(value) && Object.hasOwn(value, key) ? valuesAt(value[key], below) : [];
  if (value === undefined) return [];
  return [typeof value === 'string' ? value : JSON.stringify(value)];
}
