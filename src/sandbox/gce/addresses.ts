import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

/** A block of addresses, from `first` up to but not including `end`. */
interface Span {
  first: bigint;
  end: bigint;
  bits: 32 | 128;
}

/** Google keeps the first two addresses of a range. */
const RESERVED = 2n;

export function isBlock(text: string, version: 4 | 6): boolean {
  return isIP(text.split('/')[0] ?? '') === version && (!text.includes('/') || ipaddr.isValidCIDR(text));
}

/** Takes a CIDR block or one address. */
function spanOf(block: string): Span {
  const [address = '', prefix] = block.split('/');
  const bits = address.includes(':') ? 128 : 32;
  const first = ipaddr
    .parse(address)
    .toByteArray()
    .reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return { first, end: first + (1n << BigInt(bits - Number(prefix ?? bits))), bits };
}

/** Google writes every group of an IPv6 address, with no `::`. */
function spell(value: bigint, bits: number): string {
  const bytes = Buffer.from(value.toString(16).padStart(bits / 4, '0'), 'hex');
  return ipaddr.fromByteArray([...bytes]).toNormalizedString();
}

export const respell = (address: string) => ipaddr.parse(address).toNormalizedString();

/** Whether `block` lies in `range` and begins on its own boundary. */
export function fitsIn(block: string, range: string): boolean {
  const [inner, outer] = [spanOf(block), spanOf(range)];
  return (
    inner.first >= outer.first && inner.end <= outer.end && inner.first % (inner.end - inner.first) === 0n
  );
}

export function overlap(one: string, other: string): boolean {
  const [a, b] = [spanOf(one), spanOf(other)];
  return a.first < b.end && b.first < a.end;
}

/** Who holds which addresses and blocks. */
export class AddressBook {
  readonly #addresses = new Map<string, object>();
  readonly #blocks = new Map<string, object>();
  readonly #cursors = new Map<string, bigint>();

  hold(block: string, holder: object): void {
    this.#pageFor(block).set(block, holder);
  }

  release(block: string): void {
    this.#pageFor(block).delete(block);
  }

  /** What `asker` holds counts as free. */
  isFree(block: string, asker?: object): boolean {
    const clashes = ([held, holder]: [string, object]) => holder !== asker && overlap(held, block);
    if ([...this.#blocks].some(clashes)) return false;
    if (block.includes('/')) return ![...this.#addresses].some(clashes);
    return (this.#addresses.get(block) ?? asker) === asker;
  }

  /** The first address of a free block. It moves on at every call, so a released one is not handed straight back. */
  next(range: string, prefix: number): string | undefined {
    const { first, end, bits } = spanOf(range);
    const size = 1n << BigInt(bits - prefix);
    let cursor = this.#cursors.get(range) ?? first + RESERVED;
    for (let tried = 0n; tried <= (end - first) / size; tried++) {
      const start = ((cursor + size - 1n) / size) * size;
      cursor = start + size;
      if (cursor > end) {
        cursor = first + RESERVED;
        continue;
      }
      const address = spell(start, bits);
      // An IPv6 block is held by its first address, since all are of one size.
      if (!this.isFree(size === 1n || bits === 128 ? address : `${address}/${prefix}`)) continue;
      this.#cursors.set(range, cursor);
      return address;
    }
    return undefined;
  }

  #pageFor(block: string) {
    return block.includes('/') ? this.#blocks : this.#addresses;
  }
}
