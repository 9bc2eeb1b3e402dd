import { isPlaceholder, looksWritten } from "./literals.ts";
import { readKeyBody } from "./private-keys.ts";
import { matchAt, type Sensitive } from "./secret.ts";
import { type Format, formats } from "./vendors.ts";

interface Anchor {
  format: Format;
  insideWord: boolean;
  pattern?: RegExp;
}

interface Index {
  anchors: Map<string, Anchor>;
  search: RegExp;
}

let index: Index | undefined;

function buildIndex(): Index {
  const anchors = new Map<string, Anchor>();
  for (const format of formats()) {
    for (const anchor of format[1].split(" ")) {
      anchors.set(anchor.replace("*", ""), { format, insideWord: !/^\w/.test(anchor) });
    }
  }
  // Longest first, so that `sk-ant-` is found before `sk-`.
  const literals = [...anchors.keys()].sort((a, b) => b.length - a.length);
  return { anchors, search: new RegExp(literals.map((text) => text.replace(/[.$]/g, "\\$&")).join("|"), "g") };
}

/** A word also starts after an escape, such as `\n`, `%20` or a terminal's colour code. */
const WORD_START = /(?<![A-Za-z\d])|(?<=\\[bfnrt]|\\u[\dA-Fa-f]{4}|(?:%|\\x|%25)[\dA-Fa-f]{2}|\[[\d;]{1,12}m)/y;

/** Adds the tokens whose anchors stand between `from` and `to`. Returns the end of the last one, or 0. */
export function readTokens(text: string, from: number, to: number, found: Sensitive[]): number {
  index ??= buildIndex();
  const { anchors, search } = index;
  const window = text.slice(from, to);
  let end = 0;
  search.lastIndex = 0;
  for (let match = search.exec(window); match; match = search.exec(window)) {
    const token = tokenAt(text, from + match.index, match[0].length, anchors.get(match[0]) as Anchor);
    if (token?.blocks) found.push(token);
    if (token) end = token.end;
    search.lastIndex = token ? token.end - from : match.index + 1;
  }
  return end;
}

/** What has a format's shape at `at`. It does not block if it is a placeholder or words. */
function tokenAt(text: string, at: number, anchorLength: number, anchor: Anchor): Sensitive | undefined {
  if (!anchor.insideWord && !matchAt(WORD_START, text, at)) return undefined;
  const [detector, , rest] = anchor.format;
  anchor.pattern ??= new RegExp(`(?:${rest.source})(?![A-Za-z\\d])`, "dy");
  const match = matchAt(anchor.pattern, text, at + anchorLength);
  if (!match) return undefined;
  const start = match.indices?.[1]?.[0] ?? at;
  const end = match.index + match[0].length;
  const body = text.slice(start === at ? match.index : start, end);
  // Sixteen random letters can pass for words by chance, but hardly with a digit among them.
  const written = looksWritten(body) && (body.length > 24 || !/\d/.test(body) || /[a-z]{6}/.test(body));
  return { start, end, detector, blocks: !written && !isPlaceholder(body) };
}

/** How the base64 of a private key begins: RSA, PKCS #8, elliptic curves and OpenSSH. */
const BARE_KEY = /MII[\w+/]{3}IBA(?:AK[BC]|DANBgkq)|MHcCAQEE|MIGHAgEAMBMG|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE/y;

/** Reads a private key that has lost its heading, if one begins at `at`. Returns its end, or 0. */
export function readBareKey(text: string, at: number, found: Sensitive[]): number {
  return matchAt(BARE_KEY, text, at) ? readKeyBody(text, at, found) : 0;
}
