import { shorten, visible } from "../base/text.ts";
import { type Address, formatIpv4, inRange, isIpv4, type Range, rangeAround, unwrap } from "./addresses.ts";
import type { Placed } from "./data.ts";
import { parseEndpoint, parseHost, splitPort } from "./hosts.ts";

/** What one entry covers. `pattern` is a canonical name, `*.NAME` or `*`. With no port, it covers every port. */
export type HostEntry = { pattern: string; port?: number | undefined } | { range: Range; port?: number | undefined };

const FORMS = "Write a name such as `example.com` or `*.example.com`, an address, or a range such as `10.0.0.0/8`.";

/** The entry, or a message that says what is wrong with it. */
export function readHostEntry(typed: string): HostEntry | string {
  const text = typed.trim();
  const [, network, prefix] = /^([\d.]+|[\da-f.]*:[\da-f:.]*)\/(\d+)$/i.exec(text) ?? [];
  if (network !== undefined) return readRange(network, Number(prefix));
  if (/[/@?#]/.test(text)) return urlProblem(text);

  const split = splitPort(text);
  if (!split) return `${quote(text)} has a port above 65535.`;
  const { rest, port } = split;
  if (rest === "*") return { pattern: rest, port };
  const wildcard = rest.startsWith("*.") ? "*." : "";
  const host = parseHost(rest.slice(wildcard.length));
  if (!host || (wildcard && host.address !== undefined)) return nameProblem(text);
  if (host.dispute) return `${quote(text)} ${host.dispute}.`;
  if (host.address === undefined) return { pattern: wildcard + host.name, port };
  return { range: rangeAround(host.address, 0), port };
}

function readRange(network: string, prefix: number): HostEntry | string {
  const text = quote(`${network}/${prefix}`);
  const host = parseHost(network);
  const bits = network.includes(":") ? 128 : 32;
  // `10/8` would be read as 0.0.0.10/8.
  const isShortened = bits === 32 && host?.name !== network;
  if (host?.address === undefined || isShortened || prefix > bits) {
    return `${text} is not an address range. Write one such as \`10.0.0.0/8\` or \`fd00::/8\`.`;
  }
  const range = rangeAround(host.address, bits - prefix);
  if (range.first === host.address) return { range };
  const whole = isIpv4(range.first) ? `\`${formatIpv4(range.first)}/${prefix}\`` : "its first address";
  return `${text} starts in the middle of a range. Write ${whole} for the range, or \`${host.name}\` for one address.`;
}

/** Does not repeat the entry, since a pasted URL may hold a password. */
function urlProblem(text: string): string {
  const authority = /^(?:[a-z][a-z\d+.-]*:\/\/|\/\/)?(?:[^/?#]*@)?([^/?#]*)/i.exec(text)?.[1] ?? "";
  const isHost = authority.startsWith("*.") || parseEndpoint(authority) !== undefined;
  const fix = isHost ? `Write ${quote(authority)}, which covers every path on it.` : FORMS;
  return `This list takes hosts, not URLs or paths. ${fix}`;
}

function nameProblem(text: string): string {
  if (/[\s,]/.test(text)) return `${quote(text)} is not one host. Give each host an entry of its own.`;
  const domain = /^[*.]/.test(text) ? parseHost(text.replace(/^[*.]+/, "")) : undefined;
  if (domain && domain.address === undefined) {
    return `${quote(text)} is not a host pattern. Write \`*.${domain.name}\` for the names under \`${domain.name}\`.`;
  }
  if (text.includes("*")) return `In ${quote(text)}, \`*\` can only be the whole first label of a name. ${FORMS}`;
  return `${quote(text)} is not a host. ${FORMS}`;
}

function quote(text: string): string {
  return `\`${visible(shorten(text, 80))}\``;
}

/** One of the lists under `network`. Each match returns where its entry was written. */
export class HostList {
  private readonly patterns = new Map<string, Placed<HostEntry>[]>();
  private readonly ranges: Placed<Extract<HostEntry, { range: Range }>>[] = [];
  private readonly forbids: boolean;

  /** When a port is unknown, an entry that names one matches only in a list that `forbids`. */
  constructor(entries: readonly Placed<HostEntry>[], { forbids }: { forbids: boolean }) {
    this.forbids = forbids;
    for (const { value, rule } of entries) {
      if ("range" in value) this.ranges.push({ value, rule });
      else this.patterns.set(value.pattern, [...(this.patterns.get(value.pattern) ?? []), { value, rule }]);
    }
  }

  matchName(name: string, port: number | undefined): string | undefined {
    if (this.patterns.size === 0) return undefined;
    let rule = this.matchPattern(name, port);
    for (let dot = name.indexOf("."); rule === undefined && dot >= 0; dot = name.indexOf(".", dot + 1)) {
      rule = this.matchPattern(`*${name.slice(dot)}`, port);
    }
    return rule ?? this.matchPattern("*", port);
  }

  matchAddress(address: Address, port: number | undefined): string | undefined {
    if (this.ranges.length === 0) return undefined;
    const inner = unwrap(address);
    return this.ranges.find(
      ({ value }) => (inRange(address, value.range) || inRange(inner, value.range)) && this.coversPort(value, port),
    )?.rule;
  }

  private matchPattern(pattern: string, port: number | undefined): string | undefined {
    return this.patterns.get(pattern)?.find(({ value }) => this.coversPort(value, port))?.rule;
  }

  private coversPort(entry: HostEntry, port: number | undefined): boolean {
    return entry.port === undefined || entry.port === port || (port === undefined && this.forbids);
  }
}
