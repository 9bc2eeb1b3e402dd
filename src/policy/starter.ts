import { visible, visibleJson } from "../base/text.ts";
import { pathEntryProblem } from "./paths.ts";
import { PRESETS, type Preset } from "./presets/index.ts";

/** What a first policy is written from. Tools and folders come from a server, so they stay text whatever they hold. */
export interface Draft {
  schemaUrl: string | undefined;
  server: string | undefined;
  /** Absent when no server was asked. */
  tools: { name: string; claimsReadOnly: boolean }[] | undefined;
  /** A filesystem server's, with `/` between names: absolute, `.`, or starting with `./`. */
  folders: string[];
}

const WRITABLE_NAME = /^[\p{L}\p{N}_](?:[\p{L}\p{M}\p{N}_.:@+-]|[ /](?![ /]|$)){0,200}$/u;

/** Whether a name can be put in a key that means that name alone. */
export function isWritableName(name: string): boolean {
  return WRITABLE_NAME.test(name) && visible(name) === name;
}

/** The presets that a server has most of the tools of. A name or two in common could be chance. */
export function matchingPresets(names: readonly string[]): [name: string, preset: Preset][] {
  const listed = new Set(names);
  return [...PRESETS].filter(([, { tools }]) => tools.filter((tool) => listed.has(tool)).length >= tools.length * 0.7);
}

/** A short, commented policy that allows nothing on a server's word. */
export function starterPolicy(draft: Draft): string {
  const { schemaUrl, server, tools, folders } = draft;
  const presets = matchingPresets(tools?.map(({ name }) => name) ?? []);
  const known = new Set(presets.flatMap(([, preset]) => preset.tools));
  const others = tools?.filter(({ name }) => !known.has(name) && isWritableName(name)) ?? [];
  const names = presets.map(([name]) => name);
  const isFilesystem = names.includes("filesystem");
  const hasRoots = isFilesystem || presets.length === 0;
  const sections = [
    [
      ...(schemaUrl ? [`# yaml-language-server: $schema=${schemaUrl}`] : []),
      "# Edits apply from the next call. Check them with `gatelatch test`.",
      "version: 1",
    ],
    extendsSection(names, server),
    [
      "# For a tool that nothing here names: deny, or ask a person.",
      `default: ${tools === undefined ? "ask" : "deny"}`,
    ],
    toolsSection(others, server, isFilesystem),
    hasRoots ? pathsSection(folders) : [],
    [
      "# Credential files, secrets in arguments, plain HTTP and private addresses are refused already.",
      "# To permit only some hosts:",
      '# network: { allow: ["*.example.com"] }',
    ],
    examplesSection(draft, names, others[0]?.name),
  ];
  const text = sections.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  return `${text.join("\n\n")}\n`;
}

export function scalar(text: string): string {
  const isPlain = /^[A-Za-z_][\w/-]*$|^\.$/.test(text) && !/^(?:true|false|null|yes|no|on|off|y|n)$/i.test(text);
  return isPlain ? text : visibleJson(JSON.stringify(text));
}

function keyOf(server: string | undefined, tool: string): string {
  return scalar(server === undefined && !tool.includes("/") ? tool : `${server ?? "*"}/${tool}`);
}

function extendsSection(presets: string[], server: string | undefined): string[] {
  if (presets.length === 0) return [];
  const entries = presets.map((name) => (server ? `{ preset: ${name}, server: ${scalar(server)} }` : name));
  return [
    "# A preset lets ordinary work pass, and asks before what is hard to undo.",
    `extends: [${entries.join(", ")}]`,
  ];
}

function toolsSection(tools: NonNullable<Draft["tools"]>, server: string | undefined, isFilesystem: boolean): string[] {
  const group = (comment: string, readOnly: boolean) => {
    const members = tools.filter(({ claimsReadOnly }) => claimsReadOnly === readOnly);
    return members.length > 0 ? [`  # ${comment}`, ...members.map(({ name }) => `  ${keyOf(server, name)}: ask`)] : [];
  };
  const entries = [
    ...group("The server says that these only read. If you trust it: { action: allow, readonly: true }.", true),
    ...group("These may change things.", false),
  ];
  if (isFilesystem) {
    const writers = ["write_file", "edit_file", "create_directory"].map((name) => `  # ${keyOf(server, name)}: allow`);
    entries.push("  # To write under paths.write without being asked, take the # off these:", ...writers);
  }
  if (entries.length === 0) {
    entries.push(
      `  # ${keyOf(server, "list_*")}: { action: allow, readonly: true }`,
      `  # ${keyOf(server, "*delete*")}: deny`,
    );
  }
  return ["# allow, ask or deny for each tool. * is a wildcard, and a deny always wins.", "tools:", ...entries];
}

/** An entry has no escapes, so `?` stands in for a character that would be syntax. */
export function entryFor(folder: string): string {
  const isPlain = !/[*?{\\]/.test(folder) && pathEntryProblem("write", folder) === undefined;
  return isPlain ? folder : folder.replace(/[*[\]{}\\$%]|\s$/g, "?").replace(/([?+@!])\(/g, "$1?");
}

function pathsSection(folders: string[]): string[] {
  const roots = folders.map(entryFor).filter((entry) => pathEntryProblem("write", entry) === undefined);
  const base = roots[0] === folders[0] ? roots[0] : undefined;
  return [
    "# Tools may use files only here. Relative entries start at this file's folder.",
    "paths:",
    `  write: [${(folders.length > 0 ? roots : ["."]).map(scalar).join(", ")}] # and read`,
    base === undefined
      ? "  # base: . # where the server resolves relative paths; until this is set they are refused"
      : `  base: ${scalar(base)} # where the server resolves relative paths`,
  ];
}

function examplesSection({ server, tools, folders }: Draft, presets: string[], other: string | undefined): string[] {
  const example = (tool: string, args: string, expect: string) => {
    const from = server === undefined ? "" : `server: ${scalar(server)}, `;
    return `  - { ${from}tool: ${scalar(tool)}, args: ${args}, expect: ${expect} }`;
  };
  const credentials = '{ path: "~/.ssh/id_ed25519" }';
  const examples = presets.flatMap((name) => EXAMPLES[name] ?? []).map((parts) => example(...parts));
  const [folder] = folders;
  if (folder !== undefined && entryFor(folder) === folder) {
    examples.unshift(
      example("read_text_file", "{ path: notes.md }", "allow"),
      example("move_file", "{ source: notes.md, destination: old.md }", "ask"),
    );
  }
  const asked = tools === undefined ? "read_file" : other;
  if (asked !== undefined) {
    examples.push(
      example(asked, credentials, "deny, codes: [path_denied]"),
      example(asked, '{ url: "http://10.0.0.5/" }', "deny, codes: [address_not_public]"),
    );
  }
  examples.push(example("some_new_tool", "{}", tools === undefined ? "ask" : "deny"));
  return ["# Calls, and the verdicts that they must get.", "examples:", ...examples];
}

const EXAMPLES: Record<string, [tool: string, args: string, expect: string][]> = {
  filesystem: [["read_text_file", '{ path: "~/.ssh/id_ed25519" }', "deny, codes: [path_denied]"]],
  github: [
    ["list_issues", "{ owner: example, repo: site }", "allow"],
    ["merge_pull_request", "{ owner: example, repo: site, pull_number: 1 }", "ask"],
  ],
  memory: [
    ["search_nodes", "{ query: plans }", "allow"],
    ["delete_entities", "{ entityNames: [plans] }", "ask"],
  ],
  playwright: [
    ["browser_navigate", '{ url: "https://example.com/" }', "allow"],
    ["browser_navigate", '{ url: "http://localhost:3000/" }', "ask"],
  ],
};
