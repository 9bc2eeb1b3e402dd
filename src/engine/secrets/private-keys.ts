import { isPlaceholder, looksWritten } from "./literals.ts";
import { matchAt, type Sensitive } from "./secret.ts";

/** What stands just before a private key's body, in PEM, OpenSSH, PGP, SSH2 and PuTTY files. */
export const KEY_HEADING = /BEGIN [A-Z\d ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d{1,4}/;

const HEADING = new RegExp(KEY_HEADING, "y");
/** Line ends, as they are or escaped, and what quotes, joins, numbers or comments out the lines. */
const GAP =
  /(?:\s|\\{1,4}[nrt]|\\(?!\/)|["'`,>#*]|-(?!-)|[+.](?=[\s"'])|\/\/ |\d{1,6}[\t:|→]|&#(?:10|xA);|<br ?\/?>){0,96}/y;
const LINE_ENDS = /^(?:\s|\\{1,4}[nr])*$/;
const HEADER =
  /(?:Proc-Type|DEK-Info): ?[\w,-]{1,80}|(?:Version|Comment|Charset|Hash|Subject): (?:(?![A-Za-z\d+/]{48})[^\r\n\\]){0,200}/y;
const BASE64 = /=?(?:[A-Za-z\d+/]+|\\\/){1,64}={0,2}/y;
/** What may follow a body's short last line: PGP's checksum, the closing line, or nothing. */
const CLOSING = /=[A-Za-z\d+/]{4}|-{4,5} ?END|Private-MAC|$/y;

/** A shorter item in a list of lines is neither a heading nor enough of a key to judge. */
export const MIN_KEY_LINE = 24;
const MIN_LINE = 16;
const MIN_BODY = 32;

/** Reads the key under the heading at `at`, if there is one. Returns where to go on. */
export function readPrivateKey(text: string, at: number, found: Sensitive[]): number {
  const heading = matchAt(HEADING, text, at);
  if (!heading) return at + 1;
  let start = at + heading[0].length;
  for (let headers = 0; headers < 8; headers++) {
    const next = afterGap(text, start);
    const header = matchAt(HEADER, text, next);
    if (!header) break;
    start = next + header[0].length;
  }
  return readKeyBody(text, start, found);
}

/** Adds the lines of base64 from `start` on, and stops at anything else, so that nothing can hide among them. */
export function readKeyBody(text: string, start: number, found: Sensitive[]): number {
  const parts: Sensitive[] = [];
  let size = 0;
  let end = start;
  for (;;) {
    const from = afterGap(text, end);
    const line = matchAt(BASE64, text, from)?.[0];
    if (line === undefined || !isKeyLine(line, text, from + line.length)) break;
    const last = parts.at(-1);
    if (last && LINE_ENDS.test(text.slice(end, from))) last.end = from + line.length;
    else parts.push({ start: from, end: from + line.length, detector: "private-key", blocks: true });
    size += line.length;
    end = from + line.length;
  }
  if (size < MIN_BODY || (size < 256 && isPlaceholder(text.slice(start, end)))) return end;
  for (const part of parts) found.push(part);
  return end;
}

function isKeyLine(line: string, text: string, end: number): boolean {
  // OpenSSH pads with zero bytes, which can leave a line with too little else to judge.
  if (line.length >= MIN_LINE && (!looksWritten(line) || line.includes("AAAA"))) return true;
  if (line.length < 64 && line.endsWith("=")) return true;
  return line.length < 64 && !/^[a-z/]{5,}$/.test(line) && matchAt(CLOSING, text, afterGap(text, end)) !== null;
}

function afterGap(text: string, at: number): number {
  return at + (matchAt(GAP, text, at)?.[0].length ?? 0);
}
