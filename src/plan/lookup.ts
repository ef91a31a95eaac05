import type { Obstacle } from './cloud.ts';

/** Why a name gave nothing. Whether that matters depends on whether the thing is needed. */
export class Miss {
  readonly reason: Obstacle['reason'];
  readonly message: string;

  constructor(reason: Obstacle['reason'], message: string) {
    this.reason = reason;
    this.message = message;
  }
}

export type Lookup<T> = T | Miss;

export function found<T>(lookup: Lookup<T> | undefined): T | undefined {
  return lookup instanceof Miss ? undefined : lookup;
}

export const missOf = <T>(lookup: Lookup<T> | undefined) => (lookup instanceof Miss ? lookup : undefined);
