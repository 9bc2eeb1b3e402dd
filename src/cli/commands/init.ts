import { existsSync, lstatSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { badUsage, GatelatchError, messageOf } from "../../base/errors.ts";
import { isJsonObject } from "../../base/json/value.ts";
import { plural, visible, visibleJson } from "../../base/text.ts";
import type { ListedTool } from "../../doors/mcp/list-reply.ts";
import { type ServerSession, withServer } from "../../doors/mcp/list-tools.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { stateFolder } from "../../gate/home.ts";
import { isWritableName, matchingPresets, starterPolicy } from "../../policy/starter.ts";
import { print, writeNewFile } from "../output.ts";
import { anchored, ownCommand, schemaUrl, shellLine } from "./authoring/wiring.ts";

interface InitOptions {
  out: string;
  server?: string;
  timeout: number;
}

interface Survey {
  tools: ListedTool[];
  presets: string[];
  folders: string[];
}

export async function init(commandLine: string[], { out, server, timeout }: InitOptions): Promise<void> {
  if (server !== undefined && (!isWritableName(server) || server.includes("/"))) {
    throw badUsage("A server's name takes letters, digits, `_`, `-` and `.`, as in `--server files`.");
  }
  if (/^https?:\/\//i.test(commandLine[0] ?? "")) {
    throw badUsage("`init` takes a local server's command. For a remote one, run it with none, then `proxy --url`.");
  }
  if (out.endsWith(".json")) throw badUsage("`init` writes YAML, with comments. Give --out a name that ends in .yaml.");
  if (existsSync(out)) {
    const what = lstatSync(out).isDirectory() ? "is a folder" : "exists, and was left as it is";
    throw new GatelatchError("refused", `${resolve(out)} ${what}. Name a new file with --out.`);
  }
  const found = commandLine.length > 0 ? await withServer(commandLine, timeout, survey) : undefined;
  const folder = makeFolder(dirname(resolve(out)));
  const path = join(folder, basename(out));
  const named = found?.tools.filter(({ name }) => isWritableName(name) && maskText(name) === name);
  const text = starterPolicy({
    schemaUrl: schemaUrl(),
    server,
    tools: named?.map(({ name, annotations }) => ({
      name,
      claimsReadOnly: isJsonObject(annotations) && annotations.readOnlyHint === true,
    })),
    folders: found?.folders.map((each) => asEntry(each, folder)) ?? [],
  });
  writeNewFile(path, text, 0o644);

  print(`Wrote ${visible(path)}. ${summary(found)}`);
  const unnamed = (found?.tools.length ?? 0) - (named?.length ?? 0);
  if (unnamed > 0) print(`Left out, and so denied: ${plural(unnamed, "tool")} with a name that a policy cannot hold.`);
  const proxy = [...ownCommand(), "proxy", "--policy", path, ...(server ? ["--server", server] : []), "--"];
  if (found) printWiring([...proxy, ...anchored(commandLine, found.folders)], server ?? found.presets[0] ?? "gated");
  else print("", "To gate a server, put this in front of its command:", "", `  ${visible(shellLine(proxy))}`);
}

async function survey(server: ServerSession): Promise<Survey> {
  const tools = await server.listTools();
  const presets = matchingPresets(tools.map(({ name }) => name)).map(([name]) => name);
  const answer = presets.includes("filesystem") ? await server.textOf("list_allowed_directories") : "";
  const folders = answer.split(/\r?\n/).filter((line) => isAbsolute(line) && visible(line) === line);
  return {
    tools,
    presets,
    folders: [...new Set(folders.map((path) => (existsSync(path) ? realpathSync(path) : path)))],
  };
}

function makeFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true });
    return realpathSync(path);
  } catch (error) {
    throw new GatelatchError("refused", `Cannot make the folder ${path}: ${messageOf(error)}`);
  }
}

/** Relative where it can be, so that the policy still holds in another copy of the project. */
function asEntry(path: string, policyFolder: string): string {
  const way = relative(policyFolder, path);
  if (way === "") return ".";
  const isInside = !isAbsolute(way) && way.split(sep)[0] !== "..";
  return (isInside ? `./${way}` : path).replaceAll(sep, "/");
}

function summary(found: Survey | undefined): string {
  if (!found) return "Every tool asks until you allow it there.";
  const listed = `The server lists ${plural(found.tools.length, "tool")}`;
  if (found.presets.length === 0) return `${listed}; each asks until you allow it there.`;
  return `${listed}, so it extends the ${found.presets.join(" and ")} preset.`;
}

function printWiring(words: string[], name: string): void {
  const shown = words.map((word) => maskText(word));
  const [command, ...args] = shown;
  // Without it the editor's proxy would keep its requests where this terminal's commands do not look.
  const env = process.env.GATELATCH_HOME ? { GATELATCH_HOME: stateFolder() } : undefined;
  const entry = Object.entries({ command, args, env }).filter(([, value]) => value !== undefined);
  const members = entry.map(([key, value]) => `    "${key}": ${visibleJson(JSON.stringify(value))}`);
  if (shown.some((word, index) => word !== words[index])) {
    print("A secret in the server's command is masked below. Put it back, or pass it in the environment.");
  }
  print("", "Start the gated server with:", "", `  ${visible(shellLine(shown))}`);
  print("", "Or put this under `mcpServers` in your editor's config, in place of the server's own entry:", "");
  print(`  ${JSON.stringify(name)}: {`, members.join(",\n"), "  }");
}
