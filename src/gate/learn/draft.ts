import { flow, isSettings, membersOf, type Setting, type Settings } from "../../policy/edit/flow.ts";
import type { Policy } from "../../policy/policy.ts";
import { isPresetRule } from "../../policy/presets/index.ts";
import { ToolKey } from "../../policy/tool-key.ts";
import { entryText, runsAnyCode } from "./command-entry.ts";
import { isInside } from "./folders.ts";
import { type Kept, listOf, spelling } from "./kept.ts";
import type { Lessons } from "./lessons.ts";

// Recorded text reaches the policy only through `flow`, and never a comment.

const WIDTH = 120;
const ONLY_APPROVED = "only in calls that a person approved";

/** An item of a list, and a comment on it. */
type Item = readonly [value: Setting, comment?: string | false];

export interface Ground {
  kept: Kept;
  /** What `kept` comes to by itself. */
  known: Policy;
  /** Where the policy will lie, if that is known. */
  folder: string | undefined;
  /** Where relative paths are taken to start, if `kept` does not say. */
  base: string;
  isBaseGuessed: boolean;
}

const commented = (line: string, comment: string | false | undefined) => (comment ? `${line} # ${comment}` : line);

/** One line if that fits, and else a line for each member. */
function member(indent: string, key: string, value: Setting, comment?: string): string[] {
  const [head, inner] = [`${indent}${flow(key)}:`, `${indent}  `];
  const line = commented(`${head} ${flow(value)}`, comment);
  const isNested = key === "args" && isSettings(value) && membersOf(value).length > 1;
  const holdsFields = isSettings(value) && isSettings(value.args) && membersOf(value.args).length > 1;
  if (line.length <= WIDTH && !isNested && !holdsFields) return [line];
  if (Array.isArray(value)) return [commented(head, comment), ...value.map((item) => `${inner}- ${flow(item)}`)];
  if (!isSettings(value) || membersOf(value).length === 0) return [line];
  return [commented(head, comment), ...members(inner, value)];
}

function members(indent: string, settings: Settings): string[] {
  return membersOf(settings).flatMap(([key, value]) => member(indent, key, value));
}

function list(key: string, items: readonly Item[]): string[] {
  if (items.length === 0) return [`  ${key}: []`];
  return [`  ${key}:`, ...items.map(([value, comment]) => commented(`    - ${flow(value)}`, comment))];
}

/** The entries that the earlier policy had, and then the exceptions. */
function stricter(key: string, kept: Setting | undefined, added: readonly string[]): string[] {
  const items = [
    ...listOf(kept).map((value): Item => [value]),
    ...added.map((value): Item => [value, "a person or a rule had a say in this"]),
  ];
  return items.length > 0 ? list(key, items) : [];
}

/** The settings that were kept, as a policy by themselves. */
export function keptText({ extends: extended, tools, paths, network, shell, others }: Kept): string {
  const entries = [...tools].filter(([, entry]) => membersOf(entry).length > 0);
  return flow({ version: 1, extends: extended, tools: Object.fromEntries(entries), paths, network, shell, ...others });
}

/** The policy under which calls are examined: each tool has its roles, and nothing else is listed yet. */
export function probeText({ kept, known, base }: Ground, { tools }: Lessons, routine: boolean): string {
  const entries = new Map(kept.tools);
  for (const [key, use] of tools) {
    const { args, ...entry } = use.firstEntry(known.toolRule(use.server, use.tool), kept.tools.get(key) ?? {});
    if (!isHostsOwn(known, use)) entries.set(key, { ...entry, args });
  }
  const paths = { ...kept.paths, read: [], base: known.paths.base === undefined ? base : kept.paths.base };
  const shell = { ...kept.shell, routine: routine && (kept.shell.routine ?? true), default: "ask" };
  return keptText({ ...kept, tools: entries, paths, shell });
}

/** An entry for a host's own tool would also fit a server's tool of that name, and without the preset's roles. */
function isHostsOwn(known: Policy, { server, tool }: { server: string | undefined; tool: string }): boolean {
  return known.data.tools.flat().some(({ serverless, pattern }) => serverless && !server && pattern === tool);
}

export function policyText(ground: Ground, lessons: Lessons, heading: readonly string[]): string {
  const { kept } = ground;
  const extendsFiles = kept.extends.some((entry) => typeof entry === "string" && /[./\\]/.test(entry));
  const others = members("", kept.others);
  const sections = [
    [...heading.map((line) => `# ${line}`), "version: 1", "mode: enforce", "default: deny"],
    kept.extends.length === 0
      ? []
      : [
          `# For roles, labels and rules.${extendsFiles ? " Whatever the files among these allow is still allowed." : ""}`,
          ...member("", "extends", kept.extends),
        ],
    toolsSection(ground, lessons),
    pathsSection(ground, lessons),
    networkSection(kept, lessons),
    shellSection(kept, lessons),
    others.length === 0 ? [] : ["# Kept from the earlier policy.", ...others],
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n")}\n`;
}

function toolsSection({ kept, known }: Ground, lessons: Lessons): string[] {
  const used = [...lessons.tools].filter(([, use]) => use.shape.count > 0).sort(([a], [b]) => (a < b ? -1 : 1));
  const written = new Set<string>();
  const learned = used.flatMap(([key, use]) => {
    const own = kept.tools.get(key) ?? {};
    const isPresets = isHostsOwn(known, use);
    if (isPresets && !use.asksBecause) return [];
    written.add(key);
    const entry = isPresets ? { ...own, action: "ask" } : use.entry(known.toolRule(use.server, use.tool), own);
    return member("  ", key, entry, use.comment);
  });
  const unused = known.data.tools.flat().filter(({ pattern, action, rule }) => {
    const key = new ToolKey(pattern);
    const isUsed = used.some(([, { server, tool }]) => key.fit(server, tool, false) === "full");
    return action === "allow" && isPresetRule(rule) && !isUsed;
  });
  const asking = [...new Set(unused.map(({ pattern }) => pattern))].flatMap((key) => {
    written.add(key);
    return member("  ", key, shortest({ action: "ask", ...kept.tools.get(key) }));
  });
  const rest = [...kept.tools].flatMap(([key, entry]) =>
    written.has(key) || membersOf(entry).length === 0 ? [] : member("  ", key, shortest(entry)),
  );
  return [
    "# A field that is not listed is refused. A maximum is twice the largest value seen, rounded up.",
    "tools:",
    ...learned,
    ...(asking.length > 0 ? ["  # A preset allows these, and no call used them.", ...asking] : []),
    ...(rest.length > 0 ? ["  # Kept from the earlier policy.", ...rest] : []),
  ];
}

const shortest = (entry: Settings): Setting => (membersOf(entry).length === 1 && entry.action ? entry.action : entry);

function pathsSection({ kept, known, folder, base, isBaseGuessed }: Ground, lessons: Lessons): string[] {
  const { free, approved, exceptions } = lessons;
  const beyond = (roots: string[], ...covered: string[][]) =>
    roots.filter((root) => !covered.flat().some((other) => isInside(root, other)));
  const writes = free.writes.roots();
  const approvedWrites = beyond(approved.writes.roots(), writes);
  const reads = beyond(free.reads.roots(), writes);
  const approvedReads = beyond(approved.reads.roots(), reads, writes, approvedWrites);
  const spell = (path: string) => spelling(path, folder);
  const items = (own: string[], others: string[]) => [
    ...own.map((path): Item => [spell(path)]),
    ...others.map((path): Item => [spell(path), ONLY_APPROVED]),
  ];
  // Under `ask`, a root that holds a free one would take that one's freedom away.
  const asked = approvedWrites.filter((root) => !writes.some((other) => isInside(other, root)));
  const { ask, deny, ...rest } = kept.paths;
  const guess = isBaseGuessed && "a guess: it must be where the tools start relative paths";
  return [
    "# Tools may use files only here. What is writable is also readable.",
    "paths:",
    ...list("read", items(reads, approvedReads)),
    ...list("write", items(writes, approvedWrites)),
    ...stricter("ask", ask, [...asked, ...exceptions.writes].map(spell)),
    ...stricter("deny", deny, [...exceptions.reads].map(spell)),
    ...(lessons.needsBase && known.paths.base === undefined ? [commented(`  base: ${flow(spell(base))}`, guess)] : []),
    ...members("  ", rest),
  ];
}

function networkSection({ network }: Kept, { free, approved }: Lessons): string[] {
  const hosts = [...new Set([...free.hosts, ...approved.hosts])].sort();
  const items = hosts.map((host): Item => [host, !free.hosts.has(host) && ONLY_APPROVED]);
  return ["# Calls may name only these hosts.", "network:", ...list("allow", items), ...members("  ", network)];
}

function shellSection({ shell }: Kept, { commands, exceptions, runsCommands }: Lessons): string[] {
  const { ask, routine = true, ...rest } = shell;
  if (!runsCommands) return membersOf(shell).length > 0 ? ["shell:", ...members("  ", shell)] : [];
  const items = commands.entries().map((entry): Item => [entryText(entry), runsAnyCode(entry) && "runs any code"]);
  return [
    "# An entry covers further arguments. A program that is allowed can do whatever that program can.",
    "shell:",
    commented(
      `  routine: ${routine}`,
      routine === true && "cat, grep, mv, rm and the like pass, inside the paths above",
    ),
    ...list("allow", items),
    ...stricter("ask", ask, [...exceptions.commands]),
    ...members("  ", rest),
  ];
}
