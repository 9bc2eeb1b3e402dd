/** An IP address as 128 bits. IPv4 is held in its mapped form, so `::ffff:10.0.0.5` and `10.0.0.5` are equal. */
export type Address = bigint;

export interface Range {
  first: Address;
  last: Address;
}

const MAPPED = 0xffff_0000_0000n;
const LOW_32 = 0xffff_ffffn;

export function isIpv4(address: Address): boolean {
  return address >= MAPPED && address <= MAPPED + LOW_32;
}

/** Reads the forms that the URL standard writes: four decimal parts, or hexadecimal groups with no brackets. */
export function addressOf(canonical: string): Address {
  if (!canonical.includes(":")) {
    return MAPPED + BigInt(canonical.split(".").reduce((sum, part) => sum * 256 + Number(part), 0));
  }
  const [head = [], tail = []] = canonical.split("::").map((half) => half.split(":"));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill(""), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

export function formatIpv4(address: Address): string {
  return [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 0xffn).join(".");
}

/** The IPv4 address that a NAT64 (RFC 6052) or 6to4 (RFC 3056) address leads to; any other address as it is. */
export function unwrap(address: Address): Address {
  if (address >> 32n === 0x64_ff9b_0000_0000_0000_0000n) return MAPPED + (address & LOW_32);
  if (address >> 112n === 0x2002n) return MAPPED + ((address >> 80n) & LOW_32);
  return address;
}

/** The addresses that differ from `address` only in their last `hostBits` bits. */
export function rangeAround(address: Address, hostBits: number): Range {
  const mask = (1n << BigInt(hostBits)) - 1n;
  return { first: address & ~mask, last: address | mask };
}

/** An IPv6 range never holds an IPv4 address, even `::/0`. */
export function inRange(address: Address, { first, last }: Range): boolean {
  return address >= first && address <= last && isIpv4(address) === isIpv4(first);
}

export const LOOPBACK: readonly Range[] = [
  { first: MAPPED + 0x7f00_0000n, last: MAPPED + 0x7fff_ffffn },
  { first: 1n, last: 1n },
];
