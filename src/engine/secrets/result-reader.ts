// Finds the secrets in a tool's result. Only certain ones count, since a masked file cannot be written back whole.
import { COLON, closes, opens, QUOTE, stringEnd } from "../../base/json/scan.ts";
import { kindOfName, LABELS, MAX_NAME, type NameKind } from "./names.ts";
import { KEY_HEADING, MIN_KEY_LINE, readKeyBody } from "./private-keys.ts";
import { findCertain, merge } from "./scan.ts";
import { matchAt, type Secret } from "./secret.ts";
import { judgeNamed } from "./values.ts";

const NAME_BEFORE = /(?<=([\w$-]{1,96})\\{0,3}["']?[ \t]{0,8}[:=][ \t]{0,8}\\{0,3}["']?(?:Bearer )?)/y;
const STARTS_AS_JSON = /^\s{0,64}[[{]/;

/** Reads one result's strings in order, since one can say what the next is. */
export class ResultReader {
  private readonly unmasked: readonly string[];
  /** The name that an earlier string gave to a value still to come, as in `{ name, value }` and `[name, value]`. */
  private label = "";
  private isInKeyLines = false;
  private maskedKeys = 0;

  constructor(unmasked: readonly string[]) {
    this.unmasked = unmasked;
  }

  exempts(name: string): boolean {
    return this.unmasked.includes(name);
  }

  /** Marks the start or the end of the object or list under `name`. */
  cross(name = ""): void {
    this.label = name;
    this.isInKeyLines = false;
  }

  /** Markers in keys are numbered, so that two keys never become one. */
  inKey(key: string): Secret[] {
    return findCertain(key).map((secret) => ({ ...secret, detector: `${secret.detector}-${++this.maskedKeys}` }));
  }

  /** The secrets in a string that stands under `name`. A list's items take the list's name. */
  inValue(value: string, name: string, isItem: boolean): Secret[] {
    const label = isItem || name === "value" || name === "Value" ? this.label : "";
    if (isItem || LABELS.includes(name)) this.label = value.length <= MAX_NAME ? value : "";
    if (this.exempts(label)) return [];
    if (STARTS_AS_JSON.test(value) && isJson(value)) return this.inJson(value);
    const found = this.inText(value, kindOfName(name) ?? kindOfName(label), isItem);
    if (this.unmasked.length === 0) return found;
    // JSON among other text, such as in a code fence.
    return found.filter(({ start }) => !this.exempts(matchAt(NAME_BEFORE, value, start)?.[1] ?? ""));
  }

  /** The secrets in JSON text, by their places in that text. */
  inJson(text: string): Secret[] {
    const found: Secret[] = [];
    const around: { name: string; isList: boolean; isExempt: boolean }[] = [];
    let name = "";
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      const holder = around.at(-1);
      if (code === QUOTE) {
        const start = at + 1;
        at = stringEnd(text, at);
        if (holder?.isExempt) continue;
        const written = text.slice(start, at);
        const value = decode(written);
        let secrets: Secret[] = [];
        if (isKeyEnd(text, at)) {
          name = value;
          secrets = this.inKey(value);
        } else if (!this.exempts(name)) secrets = this.inValue(value, name, holder?.isList === true);
        addAsWritten(found, secrets, text, start, value !== written);
      } else if (opens(code)) {
        around.push({ name, isList: text[at] === "[", isExempt: holder?.isExempt || this.exempts(name) });
        this.cross(name);
      } else if (closes(code)) {
        name = around.pop()?.name ?? "";
        this.cross();
      }
    }
    return found;
  }

  private inText(value: string, kind: NameKind | undefined, isItem: boolean): Secret[] {
    const found = findCertain(value);
    const named = kind && judgeNamed(value, kind);
    if (named) found.push(named);
    if (isItem && value.length >= MIN_KEY_LINE) {
      if (this.isInKeyLines) readKeyBody(value, 0, found);
      else this.isInKeyLines = KEY_HEADING.test(value);
    }
    return found.length > 1 ? merge(found) : found;
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** A string that is not valid JSON is read as it stands, for a lenient client may still show it. */
function decode(written: string): string {
  if (!written.includes("\\")) return written;
  try {
    return JSON.parse(`"${written}"`);
  } catch {
    return written;
  }
}

function isKeyEnd(text: string, quote: number): boolean {
  let next = quote + 1;
  while (text.charCodeAt(next) <= 0x20) next++;
  return text.charCodeAt(next) === COLON;
}

/** Adds secrets found in a string's value, moved to where they are written in the string that begins at `from`. */
function addAsWritten(found: Secret[], secrets: Secret[], text: string, from: number, isEscaped: boolean): void {
  let at = from;
  let read = 0;
  const writtenAt = (offset: number) => {
    if (!isEscaped) return from + offset;
    for (; read < offset; read++) at += text[at] !== "\\" ? 1 : text[at + 1] === "u" ? 6 : 2;
    return at;
  };
  for (const { start, end, detector } of secrets)
    found.push({ start: writtenAt(start), end: writtenAt(end), detector });
}
