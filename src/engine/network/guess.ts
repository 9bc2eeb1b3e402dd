import { isLocalhost } from "../../policy/hosts.ts";
import { type Destination, readHost, readUrl, SCP_STYLE, schemeOf, trimUrl } from "./destination.ts";
import type { NameKind } from "./names.ts";
import { networkScheme } from "./schemes.ts";

/** Rules out nearly every value within its first few characters. */
const URL_START = /^[\s\0- \x85]*(?:[\w+.-][\t\n\r]*){1,64}[:@]/;
const ADDRESS_START = /^\s*(?:[\d[:]|(?:[\w-]{1,63}\.)?localhost)/i;
const ACTIVE_SCHEME = /^(?:javascript|vbscript|view-source|blob|filesystem|jar|jdbc)$/;
/** Their authority is a bucket, a package or an id, however many dots it has. */
const NO_HOST_SCHEME = /^(?:s3[an]?|gs|gcs|r2|oss|hf|ipfs|at|content|android-app|file|data)$/;
const FILE_NAME = /\.(?:png|jpe?g|gif|svg|webp|ico|pdf|html?|php|json|xml|ya?ml|txt|csv|css|[jt]sx?|mp[34]|exe)$/;
const COMMON_DOMAIN =
  /^www\.|\.(?:com|org|net|edu|gov|dev|app|xyz|info|internal|local|lan|(?!md|py|rs|sh|go)[a-z]{2})$/;
/** No parser finds a host with a space in it. */
const SPACE_IN_HOST = /^[^:]*:[/\\]*[^/?#@\\ ]* [^/?#@\\]*(?:$|[/?#\\])/;
/** Two or more words after a path. Parsers would take them as part of it, but a sender hardly means that. */
const WORDS_AFTER_PATH = /^[^\s:]*:\/\/[^\s/?#]+\/[^\s?#]*\s+[^\s/]+\s+[^\s/]+(?<!\.\w{2,4})(?:\s|$)/;
/** `0x1000` and `3.14` are addresses to a URL parser, but hardly ever to whoever sent them. */
const MERE_NUMBER = /^(?:0x[\da-f]+|\d+(?:\.\d+){0,2})$|^\d{1,2}:\d\d$|^\d+[/#]/i;
const isCapitalised = (text: string) => /^(?:\p{Lu}\p{Ll}*\.)?\p{Lu}\p{Ll}+$/u.test(text);

/** A quick test, which costs nothing for the length of the text. */
export function mayBeDestination(text: string, kind: NameKind): boolean {
  if (kind === "other") return URL_START.test(text);
  if (kind === "place") return URL_START.test(text) || ADDRESS_START.test(text);
  return kind !== "content";
}

/** The destination in a value that has no role, going by its shape and the kind of name that it stands under. */
export function guessDestination(typed: string, kind: NameKind): Destination | undefined {
  const text = trimUrl(typed);
  const isNamed = kind !== "other";
  if (isUrl(text, isNamed)) return isProse(text, kind) ? undefined : readUrl(text);
  if (!isNamed || text === "" || /^[^/]*:\/\//.test(text)) return undefined;
  if (kind === "url") return guessUrl(text);
  if (kind === "host") return guessHost(text);
  if (kind === "link" && /^[/\\]{2}/.test(text)) return readUrl(text);
  const destination = MERE_NUMBER.test(text) ? undefined : readHost(text);
  return destination && isEvidentHost(destination, kind, text) ? withDoubt(destination, text) : undefined;
}

function isProse(text: string, kind: NameKind): boolean {
  if (kind === "url" || kind === "host") return false;
  return SPACE_IN_HOST.test(text) || (kind === "other" && WORDS_AFTER_PATH.test(text));
}

/** `Alice` and `St.Louis` are more likely a person and a place, but are hosts if they resolve. */
function withDoubt(destination: Destination, text: string): Destination {
  const doubtful = isCapitalised(text) && !COMMON_DOMAIN.test(text.toLowerCase());
  return { ...destination, doubtful };
}

function isUrl(text: string, isNamed: boolean): boolean {
  const scheme = schemeOf(text);
  if (scheme === undefined) return SCP_STYLE.test(text) && looksLikeHost(readUrl(text));
  const rest = text.slice(text.indexOf(":") + 1);
  if (ACTIVE_SCHEME.test(scheme)) return isNamed ? rest !== "" : /^\S/.test(rest);
  // `http:host` reaches the host, but `redis:alpine` is an image.
  if (/^(?:https?|wss?|ftp)$/.test(scheme)) return /[^/\\]/.test(rest);
  if (!rest.startsWith("//") || NO_HOST_SCHEME.test(scheme)) return false;
  if (networkScheme(scheme)) return true;
  // An unknown scheme is an application's own, unless a real host follows it.
  return text[scheme.length] === ":" && looksLikeHost(readUrl(text));
}

function guessUrl(text: string): Destination | undefined {
  if (/^[/\\][\t\n\r]*[/\\]/.test(text)) return readUrl(text);
  if (/^(?:[/?#]|\.\.?\/|~\/|\$|\{\{)/.test(text)) return undefined;
  const scheme = schemeOf(text);
  if (scheme !== undefined) {
    // `user:password@host` has no scheme, while `mailto:` and `urn:` name no host.
    const hasUser = !/^(?:mailto|sips?|xmpp)$/.test(scheme) && /^[^/\s]*@/.test(text);
    return hasUser ? readUrl(`//${text}`) : undefined;
  }
  const destination = readUrl(text);
  if (!destination?.host) return /^[^\s/.:@\\]*[.:@\\]\S/.test(text) ? destination : undefined;
  if (looksLikeHost(destination)) return destination;
  return FILE_NAME.test(destination.host.name) ? undefined : { ...destination, doubtful: true };
}

function guessHost(text: string): Destination | undefined {
  // A leading slash is a socket's folder, as database clients take it.
  if (/^\/(?!\/)/.test(text)) return undefined;
  const firstWord = /^[^\s,;]*/.exec(text)?.[0] ?? "";
  const isPhrase = text.includes(" ") && (MERE_NUMBER.test(firstWord) || !looksLikeHost(readHost(firstWord)));
  if (isPhrase) return undefined;
  const destination = readHost(text);
  if (!destination.host) return /[.:]/.test(text) ? destination : undefined;
  return withDoubt(destination, text);
}

function isEvidentHost(destination: Destination, kind: NameKind, text: string): boolean {
  const { host, port } = destination;
  if (!host) return false;
  if (host.address !== undefined) return kind !== "place" || /^[^/]*(?:\.[^/.]+){3}|:.*:/.test(text.slice(0, 80));
  if (isLocalhost(host.name)) return true;
  if (kind === "place" || !looksLikeHost(destination)) return false;
  return kind === "server" || port !== undefined || text.includes("/") || COMMON_DOMAIN.test(host.name);
}

/** An address, `localhost`, or a name with a domain or a port. */
export function looksLikeHost(destination: Destination | undefined): boolean {
  if (!destination?.host) return false;
  const { name, address } = destination.host;
  if (address !== undefined || isLocalhost(name)) return true;
  if (name.includes(".")) return /\.(?:[a-z]{2,}|xn--[^.]+)$/.test(name) && !FILE_NAME.test(name);
  return destination.port !== undefined && destination.scheme !== "ssh";
}
