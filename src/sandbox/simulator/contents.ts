import type { Process } from './timers.ts';

/** What is on each disk and in each copy of one: a short text that a test writes, as a guest would. */
export class Contents {
  /** How the copies of disks end from now on. One that hangs goes on once this is changed. */
  copies: 'succeed' | 'fail' | 'hang' = 'succeed';
  readonly #texts = new Map<string, string>();
  readonly #existing: () => string[];

  /** `existing` gives the ids of all disks and copies that the cloud has at the moment. */
  constructor(existing: () => string[]) {
    this.#existing = existing;
  }

  read(id: string): string | undefined {
    return this.#existing().includes(id) ? this.#texts.get(id) : undefined;
  }

  write(id: string, text: string): void {
    this.#texts.set(id, text);
  }

  /** Every text that is still somewhere. */
  all(): string[] {
    return this.#existing().flatMap((id) => this.#texts.get(id) ?? []);
  }

  /** Overwrites one with what another holds, which for a public image is nothing. */
  fill(id: string, sourceId: string | undefined): void {
    const text = this.#texts.get(sourceId ?? '');
    if (text === undefined) this.#texts.delete(id);
    else this.#texts.set(id, text);
  }

  /** Makes a copy, and says whether that has worked. The source is read at the end, so one that is erased meanwhile shows. */
  *copy(id: string, sourceId: string, stepMs: number): Process<boolean> {
    do yield Math.max(stepMs, 5);
    while (this.copies === 'hang');
    if (this.copies === 'fail' || !this.#existing().includes(sourceId)) return false;
    this.fill(id, sourceId);
    return true;
  }
}
