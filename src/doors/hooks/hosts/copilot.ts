import { CallError } from "../../../base/to-call.ts";
import type { Dialect } from "../dialect.ts";
import { as, bookkeeping, finder, patch, SYSTEM_SHELL, shell, type Translation } from "../tools.ts";

const LABELS = ["description"];

export const copilot: Dialect = {
  timeout: 30_000,
  denial: (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason }),
  project: () => process.env.COPILOT_PROJECT_DIR,
  mcp: { prefix: "", separator: "-", builtIn: ["github-mcp-server"] },
  tools() {
    const view = as("read", { needs: { path: "path" } });
    const create = as("write", { needs: { path: "path", content: "file_text" } });
    const edit = as("edit", { needs: { path: "path" }, takes: { old: "old_str", new: "new_str" } });
    const applyPatch = patch(["input", "patch", "command"]);
    const search = finder("search", { path: ["paths", "path"], glob: "glob" });
    const glob = finder("glob", { path: ["paths", "path"] });
    const fetch = as("fetch", { needs: { url: "url" } });
    const webSearch = as("web_search", { needs: { query: "query" } });
    const task = as("agent", { needs: { prompt: "prompt" }, labels: LABELS });
    const editor: Translation = (call) => {
      const { command, ...input } = call.input;
      if (command === "view") return view({ ...call, input });
      if (command === "create") return create({ ...call, input });
      if (command === "str_replace" || command === "insert" || command === "edit") return edit({ ...call, input });
      throw new CallError(`\`${call.name}\` needs \`view\`, \`create\`, \`str_replace\` or \`insert\` in \`command\``);
    };
    return {
      bash: shell("shell", LABELS),
      powershell: shell("powershell", LABELS),
      view,
      create,
      edit,
      str_replace_editor: editor,
      apply_patch: applyPatch,
      grep: search,
      rg: search,
      glob,
      web_fetch: fetch,
      web_search: webSearch,
      task,
      // A hook that is registered for `PreToolUse` gets Claude Code's tool names, with Copilot's arguments.
      Bash: shell(SYSTEM_SHELL, LABELS),
      Read: view,
      Write: create,
      Edit: (call) => ("path" in call.input ? ("command" in call.input ? editor : edit) : applyPatch)(call),
      Grep: search,
      Glob: glob,
      WebFetch: fetch,
      WebSearch: webSearch,
      Agent: task,
      Task: task,
      ...bookkeeping(`report_intent update_todo TodoWrite ask_user AskUserQuestion task_complete exit_plan_mode skill
        sql read_bash list_bash stop_bash read_powershell list_powershell stop_powershell read_agent list_agents
        write_agent fetch_copilot_cli_documentation`),
    };
  },
};
