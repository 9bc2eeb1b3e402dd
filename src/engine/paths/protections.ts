import { BUILT_IN, type Code } from "../../base/decision.ts";
import { PROJECT_FILES } from "../../base/host-files.ts";
import { foldCase } from "../../policy/glob.ts";
import type { PathRule, PathRules } from "../../policy/paths.ts";
import { credentialName } from "./credentials.ts";
import type { DiskFacts, Guarded, Location, Place } from "./facts.ts";
import { quote } from "./wording.ts";

/** A rule that a place falls under. */
export interface Objection {
  code: Code;
  rule: string;
  /** Completes "this place is …". */
  what: string;
  advice: string;
}

const GUARDED: Record<Guarded, Objection & { readable: boolean }> = {
  state: {
    code: "gate_protected",
    rule: BUILT_IN,
    readable: false,
    what: "the gate's own state",
    advice: "No tool may read or change that. Leave it alone.",
  },
  token: {
    code: "gate_protected",
    rule: BUILT_IN,
    readable: false,
    what: "a token for the gate",
    advice: "No tool may read or change a token. Leave it alone.",
  },
  policy: {
    code: "gate_protected",
    rule: BUILT_IN,
    readable: true,
    what: "the gate's policy",
    advice: "Only a person may change that. Tell the user what you need.",
  },
  wiring: {
    code: "gate_protected",
    rule: BUILT_IN,
    readable: true,
    what: "where a host's hooks and servers are set up",
    advice: "Only a person may change those settings. Tell the user what you need.",
  },
  program: {
    code: "gate_protected",
    rule: BUILT_IN,
    readable: true,
    what: "part of the installed Gatelatch",
    advice: "Only a person may change or remove it. Tell the user what you need.",
  },
};

/**
 * These are many, mostly absent, and have everyday names. So a folder is not refused for what it might hold, only for
 * what is found in it or would arrive there, and a relative path only for a name that gives it away.
 */
const isEveryday = (kind: Guarded) => kind === "wiring" || kind === "program";

/**
 * A project's wiring counts in any folder, since a host may be started there later. This is only for the place that a
 * call names: another project may be copied or removed whole.
 */
export function objectionsAsWiring(key: string, write: boolean): Objection[] {
  const folded = write && key.includes("/.") ? key.toLowerCase() : "";
  return folded && PROJECT_FILES.some(({ path }) => folded.includes(`/${path}/`)) ? [GUARDED.wiring] : [];
}

function forbids(kind: Guarded, write: boolean): boolean {
  return write || !GUARDED[kind].readable;
}

function credentials(name: string): Objection {
  const advice = "No tool may read or change those. Ask the user for what you need.";
  return { code: "path_denied", rule: BUILT_IN, what: `a store of credentials (${quote(name)})`, advice };
}

function denied({ entry }: PathRule): Objection {
  const advice = "Choose another path, or ask the user to change `paths.deny`.";
  return { code: "path_denied", rule: entry.rule, what: `denied by the policy's ${quote(entry.value)}`, advice };
}

function isInside(key: string, folders: readonly string[]): boolean {
  for (const folder of folders) if (key.startsWith(folder)) return true;
  return false;
}

function coversFrom({ glob }: PathRule, starts: readonly string[], { key, caseless }: Location): boolean {
  for (const start of starts) {
    if (key.startsWith(start) && (glob === undefined || glob(key.slice(start.length), caseless))) return true;
  }
  return false;
}

export function isPermitted(location: Location, roots: readonly PathRule[], facts: DiskFacts): boolean {
  for (const root of roots) if (coversFrom(root, (facts.places[root.place] as Place).keys, location)) return true;
  return false;
}

function isDenied(location: Location, rule: PathRule, { keys, otherKeys }: Place): boolean {
  // A pattern that may start anywhere fits no end of a key unless it fits the whole, and most keys stop here.
  if (rule.anywhere && !rule.glob?.(location.key, location.caseless)) return false;
  if (coversFrom(rule, keys, location) || coversFrom(rule, otherKeys, location)) return true;
  // Inside the policy's folder the names above it do not count, or `**/build` would deny all of `/build/app`.
  return rule.anywhere && !isInside(location.key, keys);
}

/** Everything that protects a place, roots apart. */
export function objectionsTo(location: Location, write: boolean, rules: PathRules, facts: DiskFacts): Objection[] {
  const { key, caseless, kind } = location;
  const objections: Objection[] = [];
  for (const place of facts.guarded) {
    if (forbids(place.kind, write) && isInside(key, place.keys)) objections.push(GUARDED[place.kind]);
  }
  const name =
    credentialName(key, caseless, kind === "folder") ?? facts.credentials.find(({ keys }) => isInside(key, keys))?.name;
  if (name !== undefined) objections.push(credentials(name));
  for (const rule of rules.deny) {
    if (isDenied(location, rule, facts.places[rule.place] as Place)) objections.push(denied(rule));
  }
  return objections;
}

/** The first of some entries, such as those of `paths.ask`, that a place falls under by any of its names. */
export function ruleOver(location: Location, rules: readonly PathRule[], facts: DiskFacts): PathRule | undefined {
  return rules.find((rule) => isDenied(location, rule, facts.places[rule.place] as Place));
}

/** The gate's own places that lie below a folder or link, whether or not they exist yet. */
export function objectionsBelow({ key }: Location, write: boolean, facts: DiskFacts): Objection[] {
  return facts.guarded
    .filter(({ kind, keys }) => forbids(kind, write) && !isEveryday(kind) && keys.some((each) => each.startsWith(key)))
    .map(({ kind }) => GUARDED[kind]);
}

/** Everything that would protect a relative path, from some folder in which a tool might start. */
export function objectionsByName(
  relative: string,
  { write, recursive }: { write: boolean; recursive?: boolean | undefined },
  rules: PathRules,
  facts: DiskFacts,
): Objection[] {
  const caseless = facts.platform !== "linux";
  const fold = (text: string) => (caseless ? foldCase(text) : text);
  const path = relative === "" ? "/" : fold(`/${relative}/`);
  const mayReach = (key: string) => restsAfter(fold(key), path).length > 0 || (recursive && fold(key).includes(path));
  const objections: Objection[] = facts.guarded
    .filter(({ kind }) => forbids(kind, write) && (!isEveryday(kind) || path.startsWith("/.")))
    .filter(({ keys }) => keys.some(mayReach))
    .map(({ kind }) => GUARDED[kind]);
  objections.push(...objectionsAsWiring(path, write));
  // A project's own `.npmrc` and the like are ordinary, so places in the home folder do not count by name.
  const name = credentialName(`/${relative}/`, caseless, false);
  if (name !== undefined) objections.push(credentials(name));
  for (const rule of rules.deny) {
    const { keys } = facts.places[rule.place] as Place;
    const { glob } = rule;
    const fits = (rest: string) => glob?.(rest, caseless);
    const belowPlace = (key: string) => restsAfter(fold(key), path).some(fits);
    // A pattern that starts at the policy's own folder is the likeliest of all to start where the tool does.
    const startsAtBase = rule.anywhere || rules.places[rule.place] === rule.entry.folder;
    if (glob === undefined ? keys.some(mayReach) : (startsAtBase && fits(path)) || keys.some(belowPlace)) {
      objections.push(denied(rule));
    }
  }
  return objections;
}

/** What is left of `/b/c/d/` after each way in which it can start with the end of the key `/a/b/c/`. */
function restsAfter(key: string, path: string): string[] {
  const rests: string[] = [];
  for (let slash = key.indexOf("/"); slash < key.length - 1; slash = key.indexOf("/", slash + 1)) {
    if (path.startsWith(key.slice(slash))) rests.push(path.slice(key.length - slash));
  }
  return rests;
}
