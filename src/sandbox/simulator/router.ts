import type { Reply } from './service.ts';

/** Receives the decoded `:parameters` of its pattern, in order. */
export type Handler<Context, Result = Reply> = (context: Context, ...parameters: string[]) => Result;

/** Handlers by pattern, such as `GET /servers/:id`. The first match wins. */
export type Routes<Context, Result = Reply> = Record<string, Handler<Context, Result>>;

/** Gives a function that runs the matching handler, and returns undefined if there is none. */
export function createRouter<Context, Result = Reply>(routes: Routes<Context, Result>) {
  const compiled = Object.entries(routes).map(([pattern, handler]) => ({
    pattern: compile(pattern),
    handler,
  }));
  return (method: string, path: string, context: Context): Result | undefined => {
    for (const { pattern, handler } of compiled) {
      const match = pattern.exec(`${method} ${path || '/'}`);
      if (match) return handler(context, ...match.slice(1).map(decode));
    }
    return undefined;
  };
}

/** A colon inside a segment is literal, which leaves room for custom verbs such as `/:id:stop`. */
function compile(pattern: string): RegExp {
  const literal = pattern.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^${literal.replace(/\/:\w+/g, '/([^/]+)')}/?$`);
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
