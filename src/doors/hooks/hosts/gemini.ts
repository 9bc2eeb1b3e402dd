import { CallError } from "../../../base/to-call.ts";
import type { Dialect } from "../dialect.ts";
import { as, bookkeeping, finder, SYSTEM_SHELL, shell, type Translation } from "../tools.ts";

/** Gemini takes every word of the prompt that holds `://` for an address. */
const webFetch: Translation = (call) => {
  const { args, ...rest } = as("fetch", { takes: { prompt: "prompt", url: "url", urls: [] } })(call);
  const words = [args.prompt ?? []].flat().join(" ").split(/\s+/);
  const urls = words.filter((word) => word.includes("://"));
  if (urls.length > 0) return { ...rest, args: { urls, ...args } };
  if (args.url) return { ...rest, args };
  throw new CallError("`web_fetch` needs a whole URL in `prompt`");
};

export const gemini: Dialect = {
  timeout: 60_000,
  denial: (reason) => ({ decision: "deny", reason }),
  project: () => process.env.GEMINI_PROJECT_DIR,
  // It orders the calls of one turn, and never reaches a tool.
  ownArgument: "wait_for_previous",
  mcp: { prefix: "mcp_", separator: "_" },
  tools() {
    const search = finder("search", { path: "dir_path", glob: ["include_pattern", "include"] });
    return {
      run_shell_command: shell(SYSTEM_SHELL, ["description"], ["dir_path", "directory"]),
      read_file: as("read", { needs: { path: "file_path" } }),
      list_directory: as("list", { needs: { path: "dir_path" } }),
      grep_search: search,
      search_file_content: search,
      glob: finder("glob", { path: "dir_path" }),
      write_file: as("write", { needs: { path: "file_path", content: "content" } }),
      replace: as("edit", { needs: { path: "file_path", old: "old_string", new: "new_string" } }),
      web_fetch: webFetch,
      google_web_search: as("web_search", { needs: { query: "query" } }),
      invoke_agent: as("agent", { needs: { prompt: "prompt" } }),
      ...bookkeeping(`write_todos update_topic ask_user complete_task enter_plan_mode exit_plan_mode activate_skill
        get_internal_docs list_background_processes read_background_output list_mcp_resources tracker_create_task
        tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize`),
    };
  },
};
