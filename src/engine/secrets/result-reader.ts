// Finds the secrets in a tool's result. Only certain ones count, since a masked file cannot be written back whole.
import { isJson } from "../../base/json/records.ts";
import { COLON, closes, opens, QUOTE, stringEnd } from "../../base/json/scan.ts";
import { isValueName, kindOfName, LABELS, MAX_NAME, type NameKind } from "./names.ts";
import { KEY_HEADING, MIN_KEY_LINE, readKeyBody } from "./private-keys.ts";
import { findCertain, merge } from "./scan.ts";
import { matchAt, type Secret } from "./secret.ts";
import { isSignedCursor, judgeNamed } from "./values.ts";
import { asWritten, decode, isClean } from "./written.ts";

const NAME_BEFORE = /(?<=([\w$-]{1,96})\\{0,3}["']?[ \t]{0,8}[:=][ \t]{0,8}\\{0,3}["']?(?:Bearer )?)/y;
/** Also as it is written in a JSON string. */
const MAY_BE_JSON = /^(?:\s|\\[nrt]){0,64}[[{]/;
/** No certain secret is shorter. */
const SHORTEST = 12;
const LONG = 512;
/** Each level of JSON within a string is decoded anew. Deeper ones are read as text. */
const MAX_LEVELS = 8;

/** An object or list that is being read. */
interface Holder {
  name: string;
  isList: boolean;
  isExempt: boolean;
}

const TOP: Holder = { name: "", isList: false, isExempt: false };

/** Reads one result's strings in order, since one can say what the next is. */
export class ResultReader {
  private readonly unmasked: readonly string[];
  /** The name that an earlier string gave to a value still to come, as in `{ name, value }` and `[name, value]`. */
  private label = "";
  private readonly outerLabels: string[] = [];
  private isInKeyLines = false;
  private maskedKeys = 0;
  private level = 0;

  constructor(unmasked: readonly string[]) {
    this.unmasked = unmasked;
  }

  exempts(name: string): boolean {
    return this.unmasked.length > 0 && this.unmasked.includes(name);
  }

  /** Marks the start of the object or list under `name`. */
  enter(name: string): void {
    this.outerLabels.push(this.label);
    this.label = name;
    this.isInKeyLines = false;
  }

  /** Marks its end. A name still holds for the value after it, as in `{ name, tags: [], value }`. */
  leave(): void {
    this.label = this.outerLabels.pop() ?? "";
    this.isInKeyLines = false;
  }

  /** Markers in keys are numbered, so that two keys never become one. */
  inKey(key: string): Secret[] {
    if (key.length < SHORTEST) return [];
    return findCertain(key).map((secret) => ({ ...secret, detector: `${secret.detector}-${++this.maskedKeys}` }));
  }

  /** The secrets in a string that stands under `name`. A list's items take the list's name. */
  inValue(value: string, name: string, isItem: boolean): Secret[] {
    const label = isItem || isValueName(name) ? this.label : "";
    if (isItem || LABELS.includes(name)) this.label = value.length <= MAX_NAME ? value : "";
    if (value.length < SHORTEST || this.exempts(label) || isSignedCursor(name, value)) return [];
    if (this.level < MAX_LEVELS && MAY_BE_JSON.test(value) && isJson(value)) {
      this.level++;
      const inner = this.inJson(value);
      this.level--;
      return inner;
    }
    const found = this.inText(value, kindOfName(name) ?? kindOfName(label), isItem);
    if (this.unmasked.length === 0) return found;
    // JSON among other text, such as in a code fence.
    return found.filter(({ start }) => !this.exempts(matchAt(NAME_BEFORE, value, start)?.[1] ?? ""));
  }

  /** The secrets in JSON text, by their places in that text. */
  inJson(text: string): Secret[] {
    const found: Secret[] = [];
    const around: Holder[] = [];
    let holder = TOP;
    let name = "";
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) {
        const start = at + 1;
        at = stringEnd(text, at);
        if (holder.isExempt) continue;
        const written = text.slice(start, at);
        const isKey = isKeyEnd(text, at);
        if (isKey) name = decode(written);
        const secrets = isKey
          ? asWritten(this.inKey(name), written, name)
          : this.inWritten(written, name, holder.isList);
        for (const secret of secrets) found.push({ ...secret, start: start + secret.start, end: start + secret.end });
      } else if (opens(code)) {
        around.push(holder);
        holder = { name, isList: text[at] === "[", isExempt: holder.isExempt || this.exempts(name) };
        this.enter(name);
      } else if (closes(code)) {
        name = holder.name;
        holder = around.pop() ?? TOP;
        this.leave();
      }
    }
    return found;
  }

  /** Like `inValue`, for a JSON string as it is written between its quotes. */
  inWritten(written: string, name: string, isItem: boolean): Secret[] {
    if (this.exempts(name) || this.passesOver(written, name, isItem)) return [];
    const value = decode(written);
    return asWritten(this.inValue(value, name, isItem), written, value);
  }

  /** Whether a string is a long text, with no name or neighbour that bears on it, and no secret. */
  private passesOver(written: string, name: string, isItem: boolean): boolean {
    const standsAlone = written.length >= LONG && !isItem && !isValueName(name) && !LABELS.includes(name);
    // With no escape there is no decoding to save.
    return standsAlone && written.includes("\\") && !MAY_BE_JSON.test(written) && !kindOfName(name) && isClean(written);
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

function isKeyEnd(text: string, quote: number): boolean {
  let next = quote + 1;
  while (next < text.length && text.charCodeAt(next) <= 0x20) next++;
  return next < text.length && text.charCodeAt(next) === COLON;
}
