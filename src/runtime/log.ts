import { pino, type DestinationStream, type Level, type Logger } from 'pino';

export type { Logger };

/**
 * error: Drover itself is in trouble. warn: an object needs a person. info: a VM was changed.
 * debug: why a reconcile decided as it did. trace: every request.
 */
export const LOG_LEVELS = ['error', 'warn', 'info', 'debug', 'trace'] as const satisfies Level[];

const SECRET_KEYS = ['password', 'adminPassword', 'secret', 'token', 'userData', 'authorization', 'body'];

export function createLogger(level: Level | 'silent', destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      redact: SECRET_KEYS.flatMap((key) => [key, `*.${key}`, `*.*.${key}`]),
    },
    destination,
  );
}
