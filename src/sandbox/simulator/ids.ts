import { createHash, randomUUID } from 'node:crypto';

/**
 * The ids of a simulated cloud. With one seed, the nth thing of a kind always gets the same id, whatever else has been
 * made. The fixtures in test/conformance/releases depend on that, and so on the names of the kinds.
 */
export class Ids {
  readonly #seed: string;
  readonly #counts = new Map<string, number>();

  constructor(seed: string = randomUUID()) {
    this.#seed = seed;
  }

  /** Up to 32 bytes. */
  bytes(kind: string, length: number): Buffer {
    const count = (this.#counts.get(kind) ?? 0) + 1;
    this.#counts.set(kind, count);
    return createHash('sha256').update(`${this.#seed} ${kind} ${count}`).digest().subarray(0, length);
  }

  hex(kind: string): string {
    return this.bytes(kind, 16).toString('hex');
  }

  uuid(kind: string): string {
    return this.hex(kind).replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');
  }
}
