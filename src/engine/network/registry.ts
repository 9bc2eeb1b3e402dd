import { type Address, addressOf, inRange, isIpv4, type Range, rangeAround, unwrap } from "../../policy/addresses.ts";

const PUBLIC = "public";

/**
 * IANA's special-purpose registries, with multicast, and 2000::/3 as the only IPv6 unicast space in use.
 * The first match decides, so an exception stands before its block.
 */
const BLOCKS: readonly [kind: string, ranges: string][] = [
  [PUBLIC, "192.0.0.9/32 192.0.0.10/32"],
  [PUBLIC, "2001:1::1/128 2001:1::2/128 2001:1::3/128 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28"],
  ["a loopback", "127.0.0.0/8 ::1/128"],
  ["a private", "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7"],
  ["a carrier-grade NAT", "100.64.0.0/10"],
  ["a link-local", "169.254.0.0/16 fe80::/10"],
  ["a multicast", "224.0.0.0/4 ff00::/8"],
  ["a documentation", "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20"],
  ["a reserved", "0.0.0.0/8 192.0.0.0/24 192.88.99.0/24 198.18.0.0/15 240.0.0.0/4 2001::/23"],
  [PUBLIC, "0.0.0.0/0 2000::/3"],
];

let table: { kind: string; range: Range }[] | undefined;

/** Such as "a private", or undefined for a public unicast address. */
export function nonPublicKind(address: Address): string | undefined {
  table ??= BLOCKS.flatMap(([kind, ranges]) => ranges.split(" ").map((cidr) => ({ kind, range: rangeOf(cidr) })));
  const inner = unwrap(address);
  const kind = table.find(({ range }) => inRange(inner, range))?.kind ?? "a reserved";
  return kind === PUBLIC ? undefined : kind;
}

function rangeOf(cidr: string): Range {
  const [network = "", prefix] = cidr.split("/");
  const address = addressOf(network);
  return rangeAround(address, (isIpv4(address) ? 32 : 128) - Number(prefix));
}
