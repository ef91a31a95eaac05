import ipaddr from 'ipaddr.js';

export function canonicalAddress(address: string): string {
  return ipaddr.parse(address).toString();
}

function toNumber(address: string): bigint {
  return BigInt(`0x${Buffer.from(ipaddr.parse(address).toByteArray()).toString('hex')}`);
}

/** The addresses of one subnet, and who holds them. */
export class AddressPool {
  readonly version: 4 | 6;
  readonly #base: bigint;
  /** The offset of the last usable address. The gateway is at 1. */
  readonly #last: bigint;
  readonly #holders = new Map<string, string>();
  #cursor = 1n;

  constructor(cidr: string) {
    const [address, prefix] = ipaddr.parseCIDR(cidr);
    this.version = address.kind() === 'ipv4' ? 4 : 6;
    const size = 1n << BigInt((this.version === 4 ? 32 : 128) - prefix);
    this.#base = (toNumber(address.toString()) / size) * size;
    this.#last = size - (this.version === 4 ? 2n : 1n);
  }

  get gateway(): string {
    return this.#at(1n);
  }

  get range(): { start: string; end: string } {
    return { start: this.#at(2n), end: this.#at(this.#last) };
  }

  contains(address: string): boolean {
    const offset = toNumber(address) - this.#base;
    return address.includes(':') === (this.version === 6) && offset >= 1n && offset <= this.#last;
  }

  /** The address that a guest gives itself. */
  derivedFrom(mac: string): string {
    const hex = mac.replaceAll(':', '');
    return this.#at(BigInt(`0x${hex.slice(0, 6)}fffe${hex.slice(6)}`) ^ (1n << 57n));
  }

  holderOf(address: string): string | undefined {
    return this.#holders.get(address);
  }

  /** Moves on at every call, so a released address is not handed straight back, just as Neutron's rarely is. */
  nextFree(): string | undefined {
    for (let tried = 1n; tried < this.#last; tried++) {
      this.#cursor = this.#cursor < this.#last ? this.#cursor + 1n : 2n;
      const address = this.#at(this.#cursor);
      if (!this.#holders.has(address)) return address;
    }
    return undefined;
  }

  hold(address: string, holderId: string): void {
    this.#holders.set(address, holderId);
  }

  release(address: string): void {
    this.#holders.delete(address);
  }

  #at(offset: bigint): string {
    const hex = (this.#base + offset).toString(16).padStart(this.version === 4 ? 8 : 32, '0');
    return ipaddr.fromByteArray([...Buffer.from(hex, 'hex')]).toString();
  }
}
