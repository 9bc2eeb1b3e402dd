import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Label } from "../../../base/labels.ts";
import type { DiskFacts, Location } from "../../../engine/paths/facts.ts";
import { objectionsTo } from "../../../engine/paths/protections.ts";
import { gatherDisk } from "../../../gate/disk.ts";
import type { PathEntry } from "../../../policy/data.ts";
import { shown, type Warning } from "../../../policy/lint/warning.ts";
import type { PathRule, PathRules } from "../../../policy/paths.ts";
import type { Policy } from "../../../policy/policy.ts";

/** Where one entry of `paths` leads on this machine. */
export interface Resolution {
  list: "read" | "write" | "deny" | Label | "base";
  entry: string;
  rule: string;
  /** The real place, with links followed. For a pattern, where it starts. */
  path: string;
  /** `place` is it and all in it; a pattern applies `below` it, or `anywhere`. */
  reach: "place" | "below" | "anywhere";
  exists: boolean;
}

export function surveyPathEntries({ paths, data }: Policy, stateFolder: string) {
  const { places, base } = paths;
  const queries = [...places, ...(base ? [base] : [])].map((path) => ({ path, write: false }));
  const facts = gatherDisk({ paths: queries, places, policyFiles: data.files, watch: [] }, { stateFolder });
  const resolutions: Resolution[] = [];
  const warnings: Warning[] = [];

  function add(list: Resolution["list"], { entry, place, glob, anywhere }: PathRule): void {
    const location = facts.paths[place]?.targets[0];
    const reach = anywhere ? "anywhere" : glob ? "below" : "place";
    const path = location?.path ?? (queries[place]?.path as string);
    const exists = location?.kind !== undefined;
    resolutions.push({ list, entry: entry.value, rule: entry.rule, path, reach, exists });
    const permits = list === "read" || list === "write";
    if (permits && location) warnings.push(...refused(entry, location, paths, facts));
    if (!exists) warnings.push(...meantRelative(entry, path));
  }

  const writable = new Set(paths.write);
  for (const rule of paths.read) add(writable.has(rule) ? "write" : "read", rule);
  for (const rule of paths.deny) add("deny", rule);
  for (const { label, rules } of paths.labels) for (const rule of rules) add(label, rule);
  if (data.paths.base) add("base", { entry: data.paths.base, place: places.length, glob: undefined, anywhere: false });
  return { resolutions, warnings };
}

function refused(entry: PathEntry, place: Location, rules: PathRules, facts: DiskFacts): Warning[] {
  const objections = samplesOf(entry.value, place).map((sample) => objectionsTo(sample, false, rules, facts)[0]);
  const [objection] = objections;
  if (!objection || objections.includes(undefined)) return [];
  const why = `all that it names is ${objection.what} (${objection.rule})`;
  const message = `${shown(entry.value)} permits nothing, because ${why}. Remove one of the two, or narrow the denial.`;
  return [{ code: "path_refused", rule: entry.rule, message }];
}

/** Stand-ins for all that an entry names, with its stars at their shortest and at their most unlike any other name. */
function samplesOf(entry: string, place: Location): Location[] {
  const pattern = /(?:^|[/\\])([^/\\]*\*.*)/s.exec(entry)?.[1];
  if (pattern === undefined || /[?{]/.test(entry)) return [place];
  const names = (place.caseless ? pattern.toUpperCase() : pattern).split(/[/\\]/).filter(Boolean);
  const shallow = names.filter((name) => name !== "**").map((name) => name.replaceAll("*", "\0"));
  const deep = names.map((name) =>
    name === "**" ? "\0/".repeat(8).slice(0, -1) : name.replaceAll("*", "\0".repeat(99)),
  );
  return [shallow, deep].map((parts) => ({ ...place, key: place.key + parts.map((name) => `${name}/`).join("") }));
}

/** In ignore files, and some other tools' rules, a leading slash means the project's top. */
function meantRelative({ value, folder, rule }: PathEntry, path: string): Warning[] {
  if (!value.startsWith("/") || !existsSync(join(folder, path))) return [];
  const advice = `For the one beside the policy, write ${shown(`.${value}`)}.`;
  const message = `${shown(value)} starts at the top of the disk, where there is no such place. ${advice}`;
  return [{ code: "path_absolute", rule, message }];
}
