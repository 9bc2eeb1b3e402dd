import { type Address, addressOf, formatIpv4, isIpv4 } from "./addresses.ts";

/** A host in its one canonical spelling. */
export interface Host {
  /** Lower-case ASCII with no final dot, a dotted IPv4 address, or an IPv6 address in brackets. */
  name: string;
  /** Set when the host is an address and not a name. */
  address?: Address;
  /** Set when other software would take the same spelling for another host; says why. */
  dispute?: string;
}

export interface Endpoint {
  host: Host;
  port: number | undefined;
}

const MAX_NAME = 253;
/** Room for a fully percent-encoded name. Checked first, because Punycode is quadratic. */
const MAX_SPELLING = 2048;
const NAME = /^(?!-)(?:[a-z\d_-]{1,63}\.)*[a-z\d_-]{1,63}$/;
/** A name that the URL parser would leave as it is: no Punycode, and no last label that could be a number. */
const CANONICAL_NAME = /^(?!-|.*xn--)(?:[a-z\d_-]{1,63}\.)*[a-z][a-z\d-]{0,62}$/;
const IPV6 = /^\[([\da-f:.]+)(?:%[\w.~-]+)?\]$/i;
/** A control, a space, or what ends a host in a URL. */
const DELIMITER = /[^!-~\xa0-\uffff]|[/\\?#@:[\]]/;
const FOUR_NUMBERS = /^(\d+)\.(\d+)\.(\d+)\.(\d+)\.?$/;
/** The letters on which IDNA 2003 and IDNA 2008 differ (UTS 46, "deviations"). */
const DEVIATION = /\u00df|\u1e9e|\u03c2|\u200c|\u200d/;

/** Any spelling of a name or address, with no port. Undefined if it is neither. */
export function parseHost(text: string): Host | undefined {
  if (text.length <= MAX_NAME && CANONICAL_NAME.test(text)) return { name: text };
  if (text.length > MAX_SPELLING) return undefined;
  if (text.includes(":")) return parseIpv6(text.startsWith("[") ? text : `[${text}]`);
  const name = DELIMITER.test(text) ? undefined : standardSpelling(text)?.replace(/\.$/, "");
  if (name === undefined || name.length > MAX_NAME || !NAME.test(name)) return undefined;
  const host: Host = FOUR_NUMBERS.test(name) ? { name, address: addressOf(name) } : { name };
  const dispute = disputeOver(decodeURIComponent(text), name);
  return dispute ? { ...host, dispute } : host;
}

/** `host`, `host:port`, `[v6]:port` or a bare IPv6 address. */
export function parseEndpoint(text: string): Endpoint | undefined {
  const split = splitPort(text);
  const host = split && parseHost(split.rest);
  return host && { host, port: split.port };
}

/** Undefined if there is a port and it is out of range. */
export function splitPort(text: string): { rest: string; port: number | undefined } | undefined {
  const [, rest, digits] = (text.includes(":") && /^(\[[^\]]*\]|[^:]*):(\d*)$/.exec(text)) || [];
  if (rest === undefined) return { rest: text, port: undefined };
  const port = digits ? Number(digits) : undefined;
  return port !== undefined && port > 65_535 ? undefined : { rest, port };
}

/** RFC 6761 reserves these names for this machine. */
export function isLocalhost(name: string): boolean {
  return name === "localhost" || name.endsWith(".localhost");
}

function parseIpv6(text: string): Host | undefined {
  const bare = IPV6.exec(text)?.[1];
  const name = bare && standardSpelling(`[${bare}]`);
  if (!name) return undefined;
  const address = addressOf(name.slice(1, -1));
  return { name: isIpv4(address) ? formatIpv4(address) : name, address };
}

function standardSpelling(host: string): string | undefined {
  try {
    return new URL(`https://${host}/`).hostname;
  } catch {
    return undefined;
  }
}

function disputeOver(spelling: string, name: string): string | undefined {
  if (DEVIATION.test(spelling)) {
    return "has a letter that old and new software turn into different names, so use the `xn--` form of the name";
  }
  const decimal = FOUR_NUMBERS.exec(spelling.normalize("NFKC"))?.slice(1).map(Number);
  if (decimal?.every((part) => part <= 255) && decimal.join(".") !== name) {
    return "has leading zeros that some software reads as octal and some as decimal, so leave them out";
  }
  return undefined;
}
