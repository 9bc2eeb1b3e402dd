import type { Json } from "../../base/json/value.ts";
import { expandBraces } from "../../policy/glob.ts";
import type { Subject } from "../check.ts";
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
    const fields = subject.fields.filter((field) => field.role === role && !Array.isArray(field.value));
    const texts = fields.map(({ value }) => value).filter((value) => value !== null);
    try {
      if (!texts.every((text) => typeof text === "string")) refuseNonText(subject, effects.field.path);
      else if (role === "glob") for (const pattern of texts) list(effects, pattern);
      else for (const path of texts.length > 0 ? texts : ["."]) search(effects, path || ".");
    } catch (error) {
      if (!(error instanceof TooIntricate)) throw error;
      effects.deny("argument_invalid", "This call names too many paths. Send fewer at a time.");
    }
    gathered.push(effects);
  }
  return gathered;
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
