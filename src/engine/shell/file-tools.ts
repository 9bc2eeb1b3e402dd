import type { Json } from "../../base/json/value.ts";
import { escapeDots } from "../../policy/dotted-path.ts";
import { expandBraces } from "../../policy/glob.ts";
import type { Subject } from "../check.ts";
import type { Field } from "../fields.ts";
import { refuseNonText } from "../paths/check.ts";
import { Effects, TooIntricate } from "./effects.ts";
import { globFilters } from "./programs/searchers.ts";
import { literal, pathFrom } from "./value.ts";
import { startingWorld } from "./world.ts";

/** Follows the fields with the roles `search-path` and `glob`, which stand for what `rg` and a shell's pattern do. */
export function addFileSearches(subject: Subject): Effects[] {
  const gathered: Effects[] = [];
  for (const [name, role] of subject.tool.roles) {
    if (role !== "search-path" && role !== "glob") continue;
    const effects = new Effects(subject, { path: `args.${name}` });
    const given = subject.fields.filter(
      (field) => field.role === role && field.value !== null && !Array.isArray(field.value),
    );
    const texts = given.filter((field) => standsAt(field, name)).map(({ value }) => value);
    try {
      if (!texts.every((text) => typeof text === "string")) refuseNonText(subject, effects.field.path);
      else if (role === "glob") for (const pattern of texts) list(effects, pattern);
      else for (const path of given.length > 0 ? texts : ["."]) search(effects, path || ".");
    } catch (error) {
      if (!(error instanceof TooIntricate)) throw error;
      effects.deny("argument_invalid", "This call names too many paths. Send fewer at a time.");
    }
    gathered.push(effects);
  }
  return gathered;
}

function standsAt({ name, parent, isItem }: Field, dotted: string): boolean {
  if (parent && isItem) return standsAt(parent, dotted);
  // A key may be huge, and each item under it asks again.
  if (name.length > dotted.length) return false;
  const key = escapeDots(name);
  return parent ? dotted.endsWith(`.${key}`) && standsAt(parent, dotted.slice(0, -key.length - 1)) : dotted === key;
}

function folderOf({ subject: { call, policy } }: Effects): string {
  return call.cwd ?? policy.paths.base ?? ".";
}

/** Hosts search with ripgrep, hidden files included. Some split `glob` at spaces and commas. */
function search(effects: Effects, path: string): void {
  const given = [effects.subject.call.args.glob ?? []].flat() as Json[];
  const patterns = given.flatMap((each) =>
    typeof each === "string" ? (each.match(/(?:\{[^{}]*\}|[^\s,])+/g) ?? []) : undefined,
  );
  const sweep = { links: "skip", ignores: "ripgrep", ...globFilters(patterns) } as const;
  const exclude = (name: string) => `!${name}`;
  effects.path(literal(path), startingWorld(folderOf(effects)), { sweep, exclude, excludeIn: "glob" });
}

/** A pattern shows only names, so what matters is the folder in which it starts. */
function list(effects: Effects, pattern: string): void {
  const { path } = effects.subject.call.args;
  const world = startingWorld(pathFrom(folderOf(effects), typeof path === "string" ? path : "."));
  for (const spelling of expandBraces(pattern) ?? ["/"]) {
    const fixed = spelling.replace(/[*?[{(].*/s, "");
    const climbs = spelling.slice(fixed.length).match(/(?<=[/\\{,(|])\.\.(?=$|[/\\},)|])/g) ?? [];
    const start = fixed.slice(0, fixed === ".." ? 2 : fixed.search(/[^/\\]*$/));
    if (start !== "" || climbs.length > 0) effects.path(literal(start + "../".repeat(climbs.length)), world);
  }
}
