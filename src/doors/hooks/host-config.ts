import { existsSync, readFileSync } from "node:fs";
import { type HostFile, hostFiles } from "../../base/host-files.ts";
import type { Host } from "../../base/hosts.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import { thisMachine } from "../../gate/installation.ts";

/** One definition of an MCP server. A name can have several, in different files. */
export interface ServerEntry {
  name: string;
  /** Its command and arguments, or its URL. */
  words: string[];
}

export interface ConfiguredServers {
  entries: ServerEntry[];
  /** False if a file could not be read, and so may define anything. */
  complete: boolean;
}

export async function configuredServers(host: Host, projects: readonly string[]): Promise<ConfiguredServers> {
  const settings = await settingsOf(host, "servers", projects);
  // Claude Code keeps a project's private servers in the user's file, under the project's path.
  const scopes = settings.flatMap((each) => [each, ...projects.map((path) => member(each?.projects, path))]);
  const entries = scopes
    .flatMap((scope) => ["mcpServers", "mcp_servers", "servers"].map((key) => member(scope, key)))
    .flatMap((servers) => Object.entries(servers ?? {}))
    .map(([name, entry]) => ({ name, words: isJsonObject(entry) ? wordsOf(entry) : [] }));
  return { entries, complete: !settings.includes(undefined) };
}

export function wordsOf({ command, args, url, httpUrl }: JsonObject): string[] {
  return [command ?? url ?? httpUrl, args].flat().filter((word) => typeof word === "string");
}

/** Whether Cursor runs a hook under the same policy for an MCP call's own event, which names the server. */
export async function isCursorMcpHook(authority: string, projects: readonly string[]): Promise<boolean> {
  const unquoted = (line: string) => line.replace(/["'\\]/g, "");
  const isOurs = (line: string) => line.includes(" hook cursor ") && line.includes(` ${unquoted(authority)} `);
  return (await settingsOf("cursor", "hooks", projects))
    .flatMap((settings) => member(settings, "hooks")?.beforeMCPExecution)
    .some((hook) => isJsonObject(hook) && !hook.matcher && isOurs(` ${unquoted(String(hook.command))} `));
}

function member(holder: Json | undefined, key: string): JsonObject | undefined {
  const value = isJsonObject(holder) ? holder[key] : undefined;
  return isJsonObject(value) ? value : undefined;
}

function settingsOf(host: Host, holding: HostFile["holds"][number], projects: readonly string[]) {
  const files = hostFiles(thisMachine(), projects).filter((file) => file.host === host && file.holds.includes(holding));
  return Promise.all(files.map(({ path }) => readSettings(path)));
}

/** Empty if there is no such file, and undefined if it cannot be understood. */
async function readSettings(path: string): Promise<JsonObject | undefined> {
  if (!existsSync(path)) return {};
  // Set-up's TOML parser keeps positions, and takes five times as long to load.
  const parse = path.endsWith(".toml") ? (await import("smol-toml")).parse : await commentedJsonReader();
  try {
    const settings = parse(new TextDecoder().decode(readFileSync(path)));
    return isJsonObject(settings) ? settings : undefined;
  } catch {
    return undefined;
  }
}

async function commentedJsonReader(): Promise<(text: string) => unknown> {
  const { parse } = await import("jsonc-parser");
  return (text) => {
    const errors: Parameters<typeof parse>[1] = [];
    const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    return errors.length === 0 ? (value ?? {}) : undefined;
  };
}
