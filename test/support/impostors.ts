import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import type { Impostor } from './wire.ts';

export function answering(status: number, content: string | object): Impostor {
  const isText = typeof content === 'string';
  const body = Buffer.from(isText ? content : JSON.stringify(content));
  return () => ({ status, headers: { 'content-type': isText ? 'text/html' : 'application/json' }, body });
}

/** Lets the cloud answer, and changes what it says to each GET. */
export function rewriting(change: (body: object, url: string) => object): Impostor {
  return async ({ method, url, forward }) => {
    const reply = await forward();
    if (method !== 'GET' || reply.status !== 200) return reply;
    const { 'content-length': length, ...headers } = reply.headers;
    return {
      status: 200,
      headers,
      body: Buffer.from(JSON.stringify(change(JSON.parse(reply.body.toString()), url))),
    };
  };
}

const MIB = Buffer.alloc(2 ** 20, ' ');

export function endless(response: ServerResponse): undefined {
  new Readable({
    read() {
      this.push(MIB);
    },
  }).pipe(response.writeHead(200));
}
