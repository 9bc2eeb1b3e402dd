import { badUsage } from "../../base/errors.ts";
import { JsonError, parseJson } from "../../base/json/parse.ts";
import { lineCounter } from "../../base/json/records.ts";
import { closes, opens, QUOTE, stringEnd } from "../../base/json/scan.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { finder } from "./names.ts";
import type { Effect } from "./shapes.ts";

/** An API's answer is read whole. Lists and lines of objects have no limit. */
const MAX_OBJECT = 32 << 20;
/** Only its name tells an API's empty page from an effect that lacks the columns, which must not go unseen. */
const PAGE_NAME = /^(?:data|results|records|effects|transactions|payments|booked|value)$/i;
const BETWEEN_OBJECTS = /[^\s,[\]]/g;

/** Cuts text into its outermost objects, whether they stand in a list, on lines of their own or one after another. */
class Splitter {
  private line = 1;
  private openLists = 0;
  private inComment = false;
  /** An object that the last piece left open. `tail` is the start of a string that it left open in turn. */
  private open: { text: string; line: number; depth: number; tail: string } | undefined;

  *take(piece: string): Generator<{ text: string; line: number }> {
    const text = (this.open?.tail ?? "") + piece;
    const lineAt = lineCounter(text, this.line);
    for (let at = 0; at < text.length; ) {
      if (this.inComment) {
        at = text.indexOf("\n", at);
        if (at < 0) break;
        this.inComment = false;
      }
      if (!this.open) {
        BETWEEN_OBJECTS.lastIndex = at;
        const start = BETWEEN_OBJECTS.exec(text)?.index ?? text.length;
        for (; at < start; at++) this.openLists += text[at] === "[" ? 1 : text[at] === "]" ? -1 : 0;
        if (at === text.length) break;
        this.inComment = "#/`".includes(text.charAt(at));
        if (this.inComment) continue;
        if (text[at] !== "{") throw badUsage(`Line ${lineAt(at)} has something other than a JSON object.`);
        this.open = { text: "", line: lineAt(at), depth: 0, tail: "" };
      }
      const { open } = this;
      at = this.extend(open, text, at);
      if (open.text.length > MAX_OBJECT) {
        throw badUsage(
          `The object at line ${open.line} is over 32 MiB, or is never closed. Give just its list of effects.`,
        );
      }
      if (open.depth > 0) break;
      this.open = undefined;
      yield open;
    }
    this.line = lineAt(text.length);
  }

  end(): void {
    if (this.open) throw badUsage(`The object at line ${this.open.line} is never closed. The file may be cut short.`);
    if (this.openLists !== 0) throw badUsage("The file's list is never closed. It may be cut short.");
  }

  /** Adds to an object until it closes or the text ends, and says where that was. */
  private extend(open: NonNullable<Splitter["open"]>, text: string, from: number): number {
    let at = from;
    let tail = "";
    do {
      const code = text.charCodeAt(at);
      if (opens(code)) open.depth++;
      else if (closes(code)) open.depth--;
      else if (code === QUOTE) {
        at = stringEnd(text, at);
        if (at === text.length) tail = endsInEscape(text) ? '"\\' : '"';
      }
    } while (++at < text.length && open.depth > 0);
    open.text += text.slice(from + open.tail.length, at);
    open.tail = tail;
    return at;
  }
}

function endsInEscape(text: string): boolean {
  let start = text.length;
  while (text[start - 1] === "\\") start--;
  return (text.length - start) % 2 === 1;
}

function listsIn(object: JsonObject): { name: string; rows: JsonObject[] }[] {
  return Object.entries(object).flatMap(([name, member]) => {
    if (Array.isArray(member)) return member.every(isJsonObject) ? [{ name, rows: member }] : [];
    return isJsonObject(member) ? listsIn(member) : [];
  });
}

/** A call as `check` takes it, or a record, keeps its values under one of these. */
function flattened(row: JsonObject): JsonObject {
  const args = row.args ?? row.arguments;
  return isJsonObject(args) ? { ...row, ...args } : row;
}

export async function* jsonEffects(text: AsyncIterable<string>, columns: readonly string[]): AsyncGenerator<Effect[]> {
  const finders = columns.map(finder);
  const score = (row: JsonObject) => finders.filter((find) => find(flattened(row)) !== undefined).length;
  /** The object itself, unless it is an API's wrapping, such as `{ "data": [...] }`. */
  function effectsOf(object: JsonObject, line: number): Effect[] {
    const lists = listsIn(object);
    const own = lists.length > 0 ? score(object) : Number.POSITIVE_INFINITY;
    const fitting = lists.filter(
      ({ name, rows }) => rows.some((row) => score(row) > own) || (own === 0 && PAGE_NAME.test(name)),
    );
    if (fitting.length === 0) return [{ fields: flattened(object), line }];
    return fitting.flatMap(({ rows }) => rows.map((row) => ({ fields: flattened(row) })));
  }
  const splitter = new Splitter();
  for await (const piece of text) {
    yield [...splitter.take(piece)].flatMap(({ text, line }) => effectsOf(read(text, line) as JsonObject, line));
  }
  splitter.end();
}

function read(text: string, line: number): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw error instanceof JsonError ? badUsage(`The object at line ${line} cannot be read: ${error.message}.`) : error;
  }
}
