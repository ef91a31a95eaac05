import { STATUS_CODES } from 'node:http';
import type { Reply } from '../simulator/service.ts';

/** A refusal. Each service puts it in its own envelope. */
export class ApiError extends Error {
  readonly status: number;
  /** The name of Neutron's exception. */
  readonly type: string | undefined;

  constructor(status: number, message: string, type?: string) {
    super(message);
    this.status = status;
    this.type = type;
  }
}

export function refuse(status: number, message: string, type?: string): never {
  throw new ApiError(status, message, type);
}

export function refuseByPolicy(rule: string): never {
  refuse(403, `Policy doesn't allow ${rule} to be performed.`);
}

/** What Nova says about an exception that its API does not expect. */
export function crash(pythonClass: string): never {
  const advice =
    'Please report this at http://bugs.launchpad.net/nova/ and attach the Nova API log if possible.';
  refuse(500, `Unexpected API Error. ${advice}\n<class '${pythonClass}'>`);
}

export const UNAUTHORIZED = 'The request you have made requires authentication.';
export const NO_SUCH_RESOURCE = 'The resource could not be found.';

export function keystoneError(status: number, message: string): Reply {
  return { status, body: { error: { code: status, title: STATUS_CODES[status], message } } };
}

const FAULT_NAMES: Record<number, string> = {
  400: 'badRequest',
  403: 'forbidden',
  404: 'itemNotFound',
  405: 'badMethod',
  409: 'conflictingRequest',
  413: 'overLimit',
  415: 'badMediaType',
  429: 'overLimit',
  501: 'notImplemented',
  503: 'serviceUnavailable',
};

/** The envelope of Nova and Cinder. */
export function namedFault(status: number, message: string): Reply {
  return { status, body: { [FAULT_NAMES[status] ?? 'computeFault']: { code: status, message } } };
}

export function htmlError(status: number, message: string): Reply {
  const title = `${status} ${STATUS_CODES[status] ?? ''}`;
  const text = message.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const head = ` <head>\n  <title>${title}</title>\n </head>`;
  return {
    status,
    body: `<html>\n${head}\n <body>\n  <h1>${title}</h1>\n  ${text}<br /><br />\n </body>\n</html>`,
  };
}
