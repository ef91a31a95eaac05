import { randomUUID } from 'node:crypto';
import type { Reply } from '../simulator/service.ts';
import type { IecSettings } from './settings.ts';

/** The gateway's codes are Huawei's. Huawei publishes none for most of IEC's refusals, so the default is made up. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, message: string, code = `IEC.0${status}`) {
    super(message);
    this.status = status;
    this.code = code;
  }

  reply({ errorShape }: IecSettings): Reply {
    const { status, code, message } = this;
    const isNested = errorShape === 'nested' && !code.startsWith('APIGW.');
    const body = isNested
      ? { error: { code, message } }
      : { error_code: code, error_msg: message, request_id: randomUUID().replaceAll('-', '') };
    return { status, body };
  }
}

const GATEWAY_CODES: Record<number, string | undefined> = { 401: '0301', 404: '0101', 429: '0308' };

export const fromGateway = (status: number, message: string) =>
  new Refusal(status, message, `APIGW.${GATEWAY_CODES[status] ?? '0201'}`);

export function demand(condition: unknown, message: string, status = 400): asserts condition {
  if (!condition) throw new Refusal(status, message);
}

/** A thing that a path names is 404 if missing, and one that a body names is 400. */
export function existing<Thing>(thing: Thing | undefined, what: string, status: 400 | 404): Thing {
  demand(thing !== undefined, `The ${what} does not exist.`, status);
  return thing;
}
