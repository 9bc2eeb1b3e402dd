import { isLocalhost } from "../../policy/hosts.ts";
import { type Destination, readHost, readUrl, SCP_STYLE, schemeOf, trimUrl } from "./destination.ts";
import type { NameKind } from "./names.ts";
import { networkScheme } from "./schemes.ts";

/** Rules out nearly every value within its first few characters. */
const URL_START = /^[\0- \xa0\ufeff]*(?:[\w+.-][\t\n\r]*){1,64}[:@]/;
const ACTIVE_SCHEME = /^(?:javascript|vbscript|view-source|blob|filesystem|jar|jdbc)$/;
/** Their authority is a bucket, a package or an id, however many dots it has. */
const NO_HOST_SCHEME = /^(?:s3[an]?|gs|gcs|r2|oss|hf|ipfs|at|content|android-app|file|data)$/;
const FILE_NAME = /\.(?:png|jpe?g|gif|svg|webp|ico|pdf|html?|php|json|xml|ya?ml|txt|csv|css|[jt]sx?|mp[34]|exe)$/;
const COMMON_DOMAIN = /^www\.|\.(?:com|org|net|edu|gov|io|dev|app|ai|co|[a-z]{2}|xyz|info|internal|local|lan)$/;
const SENTENCE = /^\S+\s+\S+\s+\S/;
/** `0x1000` and `3.14` are addresses to a URL parser, but hardly ever to whoever sent them. */
const MERE_NUMBER = /^(?:0x[\da-f]+|\d+(?:\.\d+){0,2})$|^\d{1,2}:\d\d$|^\d+[/#]/i;
const CAPITALISED = /(?:^|\.)\p{Lu}\p{Ll}+$/u;

export function startsLikeUrl(text: string): boolean {
  return URL_START.test(text);
}

/** The destination in a value that has no role, going by its shape and the kind of name that it stands under. */
export function guessDestination(typed: string, kind: NameKind): Destination | undefined {
  const text = trimUrl(typed);
  const isNamed = kind !== "other";
  if (isUrl(text, isNamed)) return isNamed || !SENTENCE.test(text) ? readUrl(text) : undefined;
  if (!isNamed || text === "" || /^[^/]*:\/\//.test(text)) return undefined;
  if (kind === "url") return guessUrl(text);
  if (kind === "host") return guessHost(text);
  // A leading `//` or `\\` is a file share as often as a host, and the path check judges those.
  if (kind === "place" && /^[/\\]/.test(text)) return undefined;
  if (kind === "link" && /^[/\\]{2}/.test(text)) return readUrl(text);
  const destination = MERE_NUMBER.test(text) ? undefined : readHost(text);
  if (!destination || !isEvidentHost(destination, kind, text)) return undefined;
  return { ...destination, doubtful: CAPITALISED.test(text) };
}

function isUrl(text: string, isNamed: boolean): boolean {
  const scheme = schemeOf(text);
  if (scheme === undefined) return SCP_STYLE.test(text) && looksLikeHost(readUrl(text));
  const rest = text.slice(text.indexOf(":") + 1);
  if (ACTIVE_SCHEME.test(scheme)) return isNamed ? rest !== "" : /^\S/.test(rest);
  // `http:host` reaches the host, but `redis:alpine` is an image and `HTTP: an overview` a title.
  if (/^(?:https?|wss?|ftp)$/.test(scheme)) return /^[\t\n\r/\\]*[^\s/\\]/.test(rest);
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
  if (!destination?.host) return /[.:]/.test(text) ? destination : undefined;
  return { ...destination, doubtful: CAPITALISED.test(text) };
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
