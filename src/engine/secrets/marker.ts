// The marker that stands in for a secret, and how to tell that a call would write it over the real value.
import type { Field } from "../fields.ts";
import type { Secret } from "./secret.ts";

/** The text with a marker in place of each secret. */
export function withMarkers(text: string, secrets: readonly Secret[]): string {
  let masked = "";
  let at = 0;
  for (const { start, end, detector } of secrets) {
    masked += `${text.slice(at, start)}[gatelatch:masked ${detector}]`;
    at = end;
  }
  return masked + text.slice(at);
}

/** A whole marker, also as a URL, a shell or JSON would escape it. */
const MARKER = /gatelatch(?::|%3[Aa])masked(?:\\? |%20|\+)[a-z\d][a-z\d\\-]{0,47}(?:\]|%5[Dd])/;

/** The search for a rare letter is far quicker than the pattern. */
const holdsMarker = (text: string) => text.includes("ked") && MARKER.test(text);

const SEARCH_FIELD = /^(?:q|query|pattern|regexp?|search(?:_?(?:term|text|string|query|pattern))?)$/i;
/** Words and quoted text in which nothing is run or redirected. */
const PLAIN_WORDS = String.raw`(?:[^'"\\\n;|&<>()$\x60]|\\.|'[^']*'|"(?:[^"\\$\x60]|\\.)*")*`;
const SEARCH_COMMAND = new RegExp(
  String.raw`^(?:[ef]?grep|rg|git grep) ${PLAIN_WORDS}(?:\| ?(?:head|tail|wc)[\w -]*)?$`,
);
const MAX_SEARCH = 1024;

/** Whether a field's name or value holds a marker, other than as what a search looks for. */
export function passesOnMarker({ name, value, role, isItem }: Field, isReadOnly: boolean): boolean {
  if (!isItem && holdsMarker(name)) return true;
  if (typeof value !== "string" || !holdsMarker(value)) return false;
  if (role === "shell") return value.length > MAX_SEARCH || !SEARCH_COMMAND.test(value);
  return !(isReadOnly && SEARCH_FIELD.test(name));
}
