import { type Format, formats } from "../../policy/token-formats.ts";
import { isPlaceholder, looksWritten } from "./literals.ts";
import { readKeyBody } from "./private-keys.ts";
import { matchAt, type Sensitive } from "./secret.ts";

interface Anchor {
  text: string;
  format: Format;
  insideWord: boolean;
  pattern?: RegExp;
}

interface Index {
  /** By their first two characters. */
  anchors: Map<string, Anchor[]>;
  /** Marks the hash of each anchor's first three characters. A search for all anchors at once is five times slower. */
  starts: Uint8Array;
}

let index: Index | undefined;

const HASHES = 1 << 15;
/** Hashes the last three characters: earlier ones are shifted out. */
const roll = (hash: number, code: number) => ((hash << 5) ^ (code & 127)) & (HASHES - 1);

function buildIndex(): Index {
  const anchors = new Map<string, Anchor[]>();
  const starts = new Uint8Array(HASHES);
  for (const format of formats()) {
    for (const written of format[1].split(" ")) {
      const text = written.replace("*", "");
      const alike = anchors.get(text.slice(0, 2)) ?? [];
      // Longest first, so that `sk-ant-` is found before `sk-`.
      const place = alike.findLastIndex((other) => other.text.length > text.length) + 1;
      alike.splice(place, 0, { text, format, insideWord: !/^\w/.test(written) });
      anchors.set(text.slice(0, 2), alike);
      const hash = roll(roll(0, text.charCodeAt(0)), text.charCodeAt(1));
      if (text.length > 2) starts[roll(hash, text.charCodeAt(2))] = 1;
      else for (let code = 48; code < 123; code++) starts[roll(hash, code)] = 1;
    }
  }
  return { anchors, starts };
}

/** A word also starts after an escape, such as `\n`, `%20` or a terminal's colour code. */
const WORD_START = /(?<![A-Za-z\d])|(?<=\\[bfnrt]|\\u[\dA-Fa-f]{4}|(?:%|\\x|%25)[\dA-Fa-f]{2}|\[[\d;]{1,12}m)/y;

/** Adds the tokens whose anchors stand between `from` and `to`. Returns the end of the last one, or 0. */
export function readTokens(text: string, from: number, to: number, found: Sensitive[]): number {
  index ??= buildIndex();
  const { anchors, starts } = index;
  let end = 0;
  let hash = 0;
  for (let at = from; at < to; at++) {
    hash = roll(hash, text.charCodeAt(at));
    if (starts[hash] === 0 || at < from + 2) continue;
    const anchor = anchors.get(text.slice(at - 2, at))?.find((each) => text.startsWith(each.text, at - 2));
    const token = anchor && tokenAt(text, at - 2, anchor);
    if (!token) continue;
    if (token.blocks) found.push(token);
    at = end = token.end;
  }
  return end;
}

/** What has a format's shape at `at`. It does not block if it is a placeholder or words. */
function tokenAt(text: string, at: number, anchor: Anchor): Sensitive | undefined {
  if (!anchor.insideWord && !matchAt(WORD_START, text, at)) return undefined;
  const [detector, , rest] = anchor.format;
  anchor.pattern ??= new RegExp(`(?:${rest.source})(?![A-Za-z\\d])`, "dy");
  const match = matchAt(anchor.pattern, text, at + anchor.text.length);
  if (!match) return undefined;
  const start = match.indices?.[1]?.[0] ?? at;
  const end = match.index + match[0].length;
  const body = text.slice(start === at ? match.index : start, end);
  // A random body can pass for words by chance, but hardly with digits among its letters.
  const written = looksWritten(body) && !/[A-Za-z]\d{1,12}[A-Za-z]/.test(body);
  return { start, end, detector, blocks: !written && !isPlaceholder(body) };
}

/** How the base64 of a private key begins: RSA, PKCS #8, elliptic curves and OpenSSH. */
const BARE_KEY = /MII[\w+/]{3}IBA(?:AK[BC]|DANBgkq)|MHcCAQEE|MIGHAgEAMBMG|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE/y;

/** Reads a private key that has lost its heading, if one begins at `at`. Returns its end, or 0. */
export function readBareKey(text: string, at: number, found: Sensitive[]): number {
  return matchAt(BARE_KEY, text, at) ? readKeyBody(text, at, found) : 0;
}
