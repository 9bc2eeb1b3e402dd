import { type Host, parseEndpoint } from "../../policy/hosts.ts";
import { networkScheme } from "./schemes.ts";

/** Where some text would send a tool. */
export interface Destination {
  /** Absent when the text names none, or none that can be read. */
  host?: Host | undefined;
  /** Absent when neither the text nor its scheme says. */
  port?: number | undefined;
  /** `unstated` is a URL with no scheme, and `none` a bare host. */
  transport: "secure" | "plain" | "unstated" | "none" | "refused";
  scheme?: string | undefined;
  /** Why software would disagree about it, as the end of a sentence that starts "This destination". */
  ambiguity?: string | undefined;
  /** It may be an ordinary word, so a name that does not resolve is let through. */
  doubtful?: boolean;
}

/** URL parsers drop tabs and line breaks anywhere, even inside the scheme. */
const SCHEME = /^(?=[a-z])(?:[a-z\d+.-][\t\n\r]*){1,40}:/i;
const WRAPPER = /^(?:view-source|blob|filesystem|jar|jdbc):/i;
// A client that guesses schemes reads `data:,x@host` as a user name, a password and a host.
const LOCAL = /^(?:data:(?!\/\/|[^/]*@)|about:blank(?:$|[?#])|file:)/i;
/** The URL standard finds a host after these schemes whatever slashes follow. */
const SPECIAL = /^(?:https?|wss?|ftp)$/;
const HOST_AND_PORT = /^[^:/]+:\d+(?:$|[/?#])/;
export const SCP_STYLE = /^\w[\w.-]{0,63}@(\[[^\]]{2,64}\]|[^\s:/@]{1,2048}):(?!\d+(?:$|[/?#]))[^@]*$/;
const USER_INFO = /^(?!-)[\w.~%!$&'()*+,;=:{}<>|^-]*$/;
const UNREADABLE = "has no valid host and port, so write it like `https://example.com/path`";

/** Drops the space and control characters that URL parsers skip. */
export function trimUrl(text: string): string {
  return text.replace(/^[\s\p{Cc}]+/u, "").trimEnd();
}

/** The lower-case scheme of trimmed text. `localhost:3000` has none. */
export function schemeOf(text: string): string | undefined {
  const scheme = SCHEME.exec(text)?.[0].replace(/[\s:]/g, "").toLowerCase();
  return scheme !== undefined && (SPECIAL.test(scheme) || !HOST_AND_PORT.test(text)) ? scheme : undefined;
}

/** Reads text that is known to be a URL. Undefined if it leads to no network: `data:`, `about:blank`, `file:`. */
export function readUrl(typed: string): Destination | undefined {
  const text = trimUrl(typed);
  if (LOCAL.test(text)) return undefined;
  const wrapper = WRAPPER.exec(text)?.[0];
  if (wrapper === undefined) return readReference(text);
  const inner = readReference(text.slice(wrapper.length));
  return inner.host && inner.scheme ? inner : { transport: "refused", scheme: wrapper.slice(0, -1).toLowerCase() };
}

/** Reads text that is known to be a host, with any user and port. A URL in its place is read as one. */
export function readHost(typed: string): Destination {
  const text = trimUrl(typed);
  if (text.includes("/") && schemeOf(text) !== undefined) return readReference(text);
  return { transport: "none", ...readAuthority(text.replace(/^\/\//, "")) };
}

function readReference(text: string): Destination {
  const scheme = schemeOf(text);
  if (scheme !== undefined) return readAbsolute(scheme, text);
  const sshHost = SCP_STYLE.exec(text)?.[1];
  if (sshHost !== undefined) return { transport: "secure", scheme: "ssh", ...readAuthority(`${sshHost}:22`) };
  return { transport: "unstated", ...readAuthority(text.replace(/^\/\//, "")) };
}

function readAbsolute(scheme: string, text: string): Destination {
  const rest = text.slice(text.indexOf(":") + 1);
  const known = networkScheme(scheme);
  // With no slashes, what looks like a scheme may be a user name, so it is not kept for messages.
  if (!known && !rest.startsWith("//"))
    return { transport: "refused", scheme: rest.includes("@") ? undefined : scheme };

  const { host, port = known?.port, ambiguity } = readAuthority(rest.replace(/^[/\\]+/, ""));
  // In `chrome://settings` or `demo://resource/1`, the word after the slashes is no host.
  if (!known && port === undefined && !/[.:]|^localhost$/.test(host?.name ?? ""))
    return { transport: "refused", scheme };
  const transport = known?.kind === "secure" ? "secure" : known?.kind === "raw" ? "refused" : "plain";
  return { host, port, transport, scheme, ambiguity: ambiguity ?? schemeAmbiguity(scheme, text, rest) };
}

function schemeAmbiguity(scheme: string, text: string, rest: string): string | undefined {
  if (text[scheme.length] !== ":") return "has a tab or line break in its scheme, so take that out";
  if (!/^\/\/[^/\\]/.test(rest)) return "needs exactly two slashes after its scheme";
  if (!SPECIAL.test(scheme) && /[?&;](?:host|hostaddr|server(?:name)?|%[^=&;?]*|h\w*%[^=&;?]*)=/i.test(rest)) {
    return "names a second host among its options, so take that out";
  }
  return undefined;
}

/** Reads from the start of the authority. The host is the one that the URL standard would find. */
function readAuthority(text: string): Pick<Destination, "host" | "port" | "ambiguity"> {
  const end = text.search(/[/\\?#]/);
  const authority = end < 0 ? text : text.slice(0, end);
  const at = authority.lastIndexOf("@");
  const endpoint = parseEndpoint(authority.slice(at + 1));
  const ambiguity = spellingAmbiguity(text, authority.slice(0, Math.max(at, 0)));
  if (!endpoint) return { ambiguity: ambiguity ?? UNREADABLE };
  return { host: endpoint.host, port: endpoint.port, ambiguity: ambiguity ?? endpoint.host.dispute };
}

function spellingAmbiguity(text: string, userInfo: string): string | undefined {
  if (/\p{Cc}/u.test(text)) return "has a tab, line break or control character, so take that out or percent-encode it";
  if (/^[^?#\\]*\\/.test(text))
    return "has a backslash, which only some software takes for a slash, so use `/` or `%5C`";
  if (!USER_INFO.test(userInfo)) return "has a second `@` or an odd character before its host, so percent-encode that";
  return undefined;
}
