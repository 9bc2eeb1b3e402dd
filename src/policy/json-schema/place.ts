import { fieldPath } from "../../base/json/value.ts";
import { closest } from "../../base/suggest.ts";
import { alternatives, shorten } from "../../base/text.ts";

/** Past this many problems in one value, the rest are summed up in one. */
export const MAX_PROBLEMS = 1000;
const MAX_KEY_SHOWN = 200;
const MAX_NAMES_SHOWN = 20;

export interface Problem {
  code: "argument_unknown" | "argument_invalid";
  field: string;
  /** It quotes no value, since any may be a secret. */
  message: string;
}

/**
 * Where a value stands, and the list that its problems go to. A check that is given no place only answers yes or no,
 * which is the quick path: paths and messages are built only once something is known to be wrong.
 */
export class Place {
  readonly problems: Problem[];
  private readonly key: string | number;
  private readonly parent: Place | undefined;

  /** The outermost place's key is its whole path. */
  constructor(key: string | number, parent?: Place) {
    this.key = key;
    this.parent = parent;
    this.problems = parent?.problems ?? [];
  }

  get path(): string {
    if (!this.parent) return String(this.key);
    const isLong = typeof this.key === "string" && this.key.length > MAX_KEY_SHOWN;
    return fieldPath(this.parent.path, isLong ? "…" : this.key);
  }

  /** Undefined once the list is full, so that checks go back to stopping at the first problem. */
  child(key: string | number): Place | undefined {
    return this.problems.length > MAX_PROBLEMS ? undefined : new Place(key, this);
  }

  /** `fault` follows the field's name: "must be a string". */
  invalid(fault: string): false {
    return this.add("argument_invalid", `${fault}.`);
  }

  misspelt(meant: string): false {
    return this.invalid(
      `differs from \`${meant}\` only by case, and some tools read them as one. Send only \`${meant}\``,
    );
  }

  unknown(known: readonly string[]): false {
    // A suggestion costs time, and helps only while there are few.
    const meant = this.problems.length < MAX_NAMES_SHOWN ? closest(String(this.key), known) : undefined;
    const advice = meant ? `Did you mean \`${meant}\`?` : `Leave it out${known.length ? `; use ${few(known)}` : ""}.`;
    return this.add("argument_unknown", `is not a field that may be sent. ${advice}`);
  }

  private add(code: Problem["code"], rest: string): false {
    const { length } = this.problems;
    if (length > MAX_PROBLEMS) return false;
    const field = this.path;
    const more = length === MAX_PROBLEMS ? " Further problems are not listed." : "";
    this.problems.push({ code, field, message: `\`${field}\` ${rest}${more}` });
    return false;
  }
}

/** `a`, `b` or `c`, cut when there are many. */
export function few(words: readonly string[]): string {
  const shown = words.slice(0, MAX_NAMES_SHOWN).map((word) => `\`${shorten(word, 60)}\``);
  if (words.length > shown.length) shown.push(`${words.length - shown.length} more`);
  return alternatives(shown);
}

/** The same for two keys that a reader which ignores case takes for one. Go's also folds `ſ` and the Kelvin sign. */
export function foldKey(key: string): string {
  const folded = key.toLowerCase().toUpperCase();
  return folded.includes("\u0307") ? folded.replaceAll("\u0307", "") : folded;
}
