import { resolve } from "node:path";
import type { Call } from "../../base/call.ts";
import type { Json, JsonObject } from "../../base/json/value.ts";
import { pathsInPatch } from "../../base/patch.ts";
import { CallError } from "../../base/to-call.ts";

// Turns a host's tool into a common one. An argument that a table does not mention goes along under its own name.

const COMMON_TOOLS = [
  ...["shell", "powershell", "read", "list", "search", "glob", "write", "edit", "patch", "delete"],
  ...["fetch", "web_search", "agent", "bookkeeping"],
];

/** A call as its host sent it. */
export interface HostCall {
  name: string;
  input: JsonObject;
  cwd: string | undefined;
}

/** Throws a `CallError` if the call is not as the host is known to send it. */
export type Translation = (call: HostCall) => Call;
export type ToolTable = Readonly<Record<string, Translation>>;

/** For each common name, the host's names for it. */
type Names = Record<string, string | readonly string[]>;

interface Shape {
  /** Text that must be there. */
  needs?: Names;
  /** Text, or a list of texts, that may be there. */
  takes?: Names;
  /** Shown to people and acted on by nothing, so a retry may word them differently. */
  labels?: readonly string[];
}

const isText = (value: Json | undefined): value is string => typeof value === "string";
const isTexts = (value: Json | undefined) => isText(value) || (Array.isArray(value) && value.every(isText));

export function as(tool: string, { needs = {}, takes = {}, labels = [] }: Shape): Translation {
  return ({ name, input, cwd }) => {
    const rest = new Map(Object.entries(input).filter(([key]) => !labels.includes(key)));
    const args: JsonObject = {};
    for (const [common, spellings] of Object.entries({ ...needs, ...takes })) {
      const own = [spellings].flat();
      const needed = common in needs;
      const [key, rival] = [...new Set([...own, common])].filter((each) => (rest.get(each) ?? null) !== null);
      if (rival) throw new CallError(`\`${name}\` has both \`${key}\` and \`${rival}\`; give one`);
      if (key === undefined ? needed : !own.includes(key) || !(needed ? isText : isTexts)(rest.get(key))) {
        throw new CallError(`\`${name}\` needs text in \`${own[0]}\``);
      }
      if (key !== undefined) args[common] = rest.get(key) as Json;
      for (const each of [...own, common]) rest.delete(each);
    }
    return { tool, args: { ...args, ...Object.fromEntries(rest) }, cwd };
  };
}

/** The common tool for a command line that goes to the system's own shell. */
export const SYSTEM_SHELL = process.platform === "win32" ? "powershell" : "shell";

/** `folders` are the host's names for where the command runs. */
export function shell(tool: string, labels: readonly string[], folders: readonly string[] = []): Translation {
  const translate = as(tool, { needs: { command: "command" }, takes: { cwd: folders }, labels });
  return (call) => {
    const { cwd: folder, ...args } = translate(call).args;
    if (!folder) return { tool, args, cwd: call.cwd };
    if (!isText(folder)) throw new CallError(`\`${call.name}\` needs text in \`${folders[0]}\``);
    return { tool, args, cwd: /^~(?:[/\\]|$)/.test(folder) ? folder : resolve(call.cwd ?? "", folder) };
  };
}

/** Without a path these tools look in the working folder, so a field that could be the path by another name is refused. */
export function finder(tool: "search" | "glob", names: Names): Translation {
  const { pattern = "pattern", ...takes } = names;
  const translate = as(tool, { needs: { pattern }, takes });
  return (call) => {
    const { args, cwd } = translate(call);
    // The gate takes a search to skip what Git ignores, except for the files that a glob asks for.
    if (args.no_ignore || args.includeIgnoredFiles) args.glob ||= "**";
    if ([args.path ?? []].flat().some(Boolean)) return { tool, args, cwd };
    const stray = Object.keys(args).find(
      (key) => key !== "path" && /^\w{0,12}(?:path|dir|directory|folder)s?$/i.test(key),
    );
    if (stray) throw new CallError(`\`${call.name}\` has \`${stray}\`, which it is not known to take`);
    return { tool, args: { ...args, path: "." }, cwd };
  };
}

export function patch(fields: readonly string[], labels: readonly string[] = []): Translation {
  const translate = as("patch", { needs: { patch: fields }, takes: { paths: [] }, labels });
  return (call) => {
    const { args, ...rest } = translate(call);
    const paths = pathsInPatch(args.patch as string);
    if (paths.length === 0) throw new CallError(`\`${call.name}\` has a patch that names no file`);
    return { ...rest, args: { paths, ...args } };
  };
}

/** Tools that act on nothing but the conversation itself. Their names are separated by white space. */
export function bookkeeping(names: string): ToolTable {
  const translate: Translation = ({ name, input, cwd }) => ({ tool: "bookkeeping", args: { name, input }, cwd });
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, translate]));
}

/** A tool that no table knows. It must not pass for the common tool whose name it happens to have. */
export function unknown(host: string, { name, input, cwd }: HostCall): Call {
  return { tool: COMMON_TOOLS.includes(name) ? `${host}:${name}` : name, args: input, cwd };
}
