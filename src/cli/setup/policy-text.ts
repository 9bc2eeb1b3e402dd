import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { stateFolder } from "../../gate/home.ts";
import { projectAt } from "../../gate/project.ts";
import { readText } from "../../gate/text-file.ts";
import { sha256 } from "../../ledger/chain.ts";
import { entryFor, scalar } from "../../policy/starter.ts";
import { schemaUrl } from "../commands/authoring/wiring.ts";

const MARK =
  "# When `gatelatch setup` finds a server that it knows, it adds the preset below and opens the server's folders.";
const FIRST_ENTRY = /^ {2}- coding-agent\b.*(\r?\n)/m;

/** A policy for every project and host, which asks about what it does not know. */
export function startingPolicy(): string {
  const schema = schemaUrl();
  const own = projectAt(tmpdir()).tooWide ? [] : [tmpdir().replaceAll(sep, "/")];
  const scratch = [...new Set([...(process.platform === "win32" ? [] : ["/tmp"]), ...own])];
  return `${schema ? `# yaml-language-server: $schema=${schema}\n` : ""}# Edits apply from the next call. Check them with \`gatelatch test --policy THIS_FILE\`.
version: 1

${MARK}
extends:
  - coding-agent # reading, searching and editing pass; running other code asks

# For a tool that nothing here names: ask a person, or deny.
default: ask

# allow, ask or deny for each tool, as NAME or SERVER/NAME. * is a wildcard, and a deny always wins.
tools:
  # "docs/*": { action: allow, readonly: true }

paths:
  write: # and read
    - $PROJECT # the folder that the agent was started in
${scratch.map((folder) => `    - ${scalar(entryFor(folder))}\n`).join("")}    # Where hosts keep plans and notes.
    - ~/.claude/{plans,projects/*/memory}
    - ~/.gemini/tmp/*/{plans,*/plans}
    - ~/.copilot/session-state
    - ~/.cursor/plans
  read: # Where they keep skills and long outputs.
    - ~/.{agents,claude,codex,copilot,cursor,gemini}/skills
    - ~/.claude/projects/*/*/tool-results
    - ~/.gemini/tmp/*/tool-outputs
    - ~/.cursor/projects/*/{agent-tools,terminals}
  outside: ask # for reads; writes elsewhere are refused

# A program that you allow can do whatever that program can.
shell:
  # allow: [npm test, cargo test, pytest]

# Calls, and the verdicts that they must get.
examples:
  - { tool: read, args: { path: ~/.ssh/id_ed25519 }, expect: deny, codes: [path_denied] }
  - { tool: some_new_tool, args: {}, expect: ask }
`;
}

/** Only a policy that says so may be added to. One that a person wrote is never loosened. */
export function invitesAdditions(text: string): boolean {
  return text.includes(MARK) && FIRST_ENTRY.test(text);
}

export function presetEntry(preset: string, server: string): string {
  return `{ preset: ${preset}, server: ${scalar(server)} }`;
}

export function withEntry(text: string, entry: string): string {
  return text.includes(entry) ? text : text.replace(FIRST_ENTRY, (line, end) => `${line}  - ${entry}${end}`);
}

const layersFolder = () => join(stateFolder(), "setup", "servers");

/**
 * A policy for one filesystem server: the user's, with that server's folders and base. In the user's own file they
 * would be open to every tool, and there could be only one base.
 */
export function folderLayer(policy: string, folders: (string | undefined)[]): { path: string; text: string } {
  const write = folders.filter((folder) => folder !== undefined);
  const entries = write.map((folder) => (folder.startsWith("$PROJECT") ? folder : entryFor(folder)));
  const base = folders[0] === entries[0] ? folders[0] : undefined;
  const text = `${JSON.stringify({ version: 1, extends: policy, paths: { write: entries, base } }, null, 2)}\n`;
  return { path: join(layersFolder(), `${sha256(text).slice(0, 12)}.json`), text };
}

/** The user's policy behind the one that an installed line names. Nothing if that was a layer and is gone. */
export function policyBehind(path: string): string | undefined {
  if (!/[/\\]setup[/\\]servers[/\\]\w{12}\.json$/.test(path)) return path;
  try {
    return JSON.parse(readText(path) ?? "").extends;
  } catch {
    return undefined;
  }
}
