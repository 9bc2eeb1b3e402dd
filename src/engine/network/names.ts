import { foldName } from "../../base/text.ts";
import { remember } from "../remember.ts";

/**
 * What a field's name says about its value.
 * - `url`, `host`: it is one, unless it plainly is not.
 * - `server`: a host if it looks like one; it may also be a street address or a label.
 * - `link`: a URL, or a host that cannot be mistaken; it may also be a slug or a method's name.
 * - `place`: a URL or an IP address; it may also be a file or a city.
 * - `content`: text to be stored or shown, even when all of it is a URL.
 * - `headers`, `value`: may hold a `Host` header.
 */
export type NameKind = "url" | "host" | "server" | "link" | "place" | "content" | "headers" | "value" | "other";

/** Tried in order on the folded name, without any plural or number at its end. */
const KINDS: readonly [NameKind, RegExp][] = [
  ["url", /(?:url|href)(?:string|str|list|value)?$/],
  ["host", /(?<!^g|^co|^local)host(?:name|list|header)?$|^(?:fqdn|:authority)$/],
  ["server", /(?:server|domain)(?:name)?$|(?:proxy|proxie|gateway|broker|registry|website)$|^(?:ip|ipv|site)$/],
  ["server", /^(?:ip|ipv\d|server|host|remote|proxy|target|dest|destination|network|web)?(?:addr|addres|addresse|ip)$/],
  ["link", /(?:uri|link|endpoint|webhook|callback|homepage|upstream|remote|dsn|connectionstring)$/],
  ["headers", /header$/],
  ["value", /^value$/],
  ["content", /(?:content|text|body|message|description|comment|note|title|summary|subject|caption|label)$/],
  ["content", /(?:prompt|query|querie|question|answer|reason|thought|observation|instruction|memo|keyword)$/],
  ["content", /(?:pattern|regex|replacement|snippet|markdown|html|diff|patch|code|referr?er|namespace)$/],
  ["content", /^(?:(?:old|new)(?:string|str|source)|q|msg|search|term|find|replace|line|\$schema|\$id|@type|xmln.*)$/],
  ["place", /(?:target|source|src|destination|dest|location|resource|page|image|feed|repo|repository|origin)$/],
  ["place", /(?:addres|addr)$|^(?:to|from)$/],
];

/** Only the end of a long name is read, since that is where its noun stands. */
const MAX_NAME = 64;

export const kindOfName = remember((name): NameKind => {
  // A key such as `/etc/hosts` or `src/server` names a file, and says nothing of its value.
  if (name.includes("/") && !/url$/i.test(name)) return "other";
  const noun = foldName(name.slice(-MAX_NAME)).replace(/s?\d*(?:\[\])?$/, "");
  return KINDS.find(([, pattern]) => pattern.test(noun))?.[0] ?? "other";
});

/** What a URL, host or port field is for: `db` in `db_url` and `dbHost`, and nothing in `url`, `baseUrl` and `host`. */
export const purposeOfName = remember((name): string =>
  foldName(name.slice(-MAX_NAME))
    .replace(/(?:url|uri|href|link|endpoint|host(?:name|header)?|port)s?$/, "")
    .replace(/^(?:target|base|request|server|api|endpoint|remote|destination|address|ip)$/, ""),
);
