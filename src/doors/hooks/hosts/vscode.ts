import { isAbsolute } from "node:path";
import { isJsonObject } from "../../../base/json/value.ts";
import { CallError } from "../../../base/to-call.ts";
import { type Dialect, nestedDenial } from "../dialect.ts";
import { as, bookkeeping, finder, patch, SYSTEM_SHELL, shell, type Translation } from "../tools.ts";

const labels = ["explanation", "goal"];

/** For a tool whose paths or addresses stand in a list. */
function listed(translate: Translation, field: string): Translation {
  return (call) => {
    const translated = translate(call);
    if ([translated.args[field] ?? []].flat().length > 0) return translated;
    throw new CallError(`\`${call.name}\` has no list of what it acts on`);
  };
}

const multiReplace: Translation = (call) => {
  const { replacements, ...rest } = as("edit", { takes: { path: [], edits: [] }, labels })(call).args;
  const edits = (Array.isArray(replacements) ? replacements : []).map((input) => {
    if (!isJsonObject(input)) throw new CallError(`\`${call.name}\` needs objects in \`replacements\``);
    return replace({ ...call, input }).args;
  });
  return { tool: "edit", args: { path: edits.map(({ path }) => path as string), edits, ...rest }, cwd: call.cwd };
};

const replace = as("edit", { needs: { path: "filePath", old: "oldString", new: "newString" }, labels });

/** The input's `cwd` is the workspace, wherever an earlier command has left the terminal. */
const terminal: Translation = (call) => ({ ...shell(SYSTEM_SHELL, labels)(call), context: { keepsFolder: true } });

/** `includePattern` may be a full path. As a glob that would match nothing, so the search is judged where it starts. */
const grep: Translation = (call) => {
  const search = finder("search", { pattern: "query", path: [], glob: "includePattern" });
  const { includePattern: given, ...input } = call.input;
  if (typeof given !== "string" || given === "") return search(call);
  // The gate would take `!` to leave files out, which VS Code is not known to do.
  if (given.includes("!") && !isAbsolute(given)) return search({ ...call, input });
  if (!isAbsolute(given)) {
    // VS Code may also search all that is inside a folder which the pattern names.
    const glob = given.replace(/^\.\/|\/$/g, "") || "**";
    return search({ ...call, input: { ...input, includePattern: glob.endsWith("**") ? glob : [glob, `${glob}/**`] } });
  }
  const wildcard = given.search(/[*?[{]/);
  const cut = wildcard < 0 ? given.length : given.slice(0, wildcard).replaceAll("\\", "/").lastIndexOf("/") + 1;
  // A glob with folders in it would be matched from the working folder, so only a pattern for names narrows the search.
  const names = /^(?:\*\*\/)?(\*\.[^/\\]+)$/.exec(given.slice(cut))?.[1] ?? null;
  const { args, ...rest } = search({ ...call, input: { ...input, includePattern: names } });
  return { ...rest, args: { ...args, path: given.slice(0, cut) } };
};

export const vscode: Dialect = {
  timeout: 30_000,
  denial: nestedDenial,
  mcp: { prefix: "mcp_", separator: "_" },
  tools: () => ({
    run_in_terminal: terminal,
    read_file: as("read", { needs: { path: "filePath" } }),
    list_dir: as("list", { needs: { path: "path" } }),
    grep_search: grep,
    semantic_search: finder("search", { pattern: "query", path: [] }),
    file_search: finder("glob", { pattern: "query", path: [] }),
    create_file: as("write", { needs: { path: "filePath" }, takes: { content: "content" } }),
    create_directory: as("write", { needs: { path: "dirPath" } }),
    replace_string_in_file: replace,
    multi_replace_string_in_file: listed(multiReplace, "path"),
    insert_edit_into_file: as("edit", { needs: { path: "filePath", new: "code" }, labels }),
    edit_notebook_file: as("edit", { needs: { path: "filePath" }, takes: { new: "newCode" }, labels }),
    editFiles: listed(as("edit", { takes: { path: "files" } }), "path"),
    apply_patch: patch(["input"], labels),
    fetch_webpage: listed(as("fetch", { takes: { urls: "urls", prompt: "query" } }), "urls"),
    runSubagent: as("agent", { needs: { prompt: "prompt" }, labels: ["description"] }),
    ...bookkeeping(`manage_todo_list get_terminal_output get_task_output get_errors test_failure get_vscode_api
      vscode_get_confirmation`),
  }),
};
