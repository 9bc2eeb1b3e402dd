import type { Dialect } from "../dialect.ts";
import { as, bookkeeping, finder, SYSTEM_SHELL, shell } from "../tools.ts";

const PATH = ["file_path", "path"];
const LABELS = ["description"];

export const cursor: Dialect = {
  // Cursor documents no default, so this is the shortest that any host has.
  timeout: 30_000,
  denial: (reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
  // Cursor blocks a call on empty output.
  pass: { permission: "allow" },
  tools: () => ({
    Shell: shell(SYSTEM_SHELL, LABELS, ["working_directory", "cwd"]),
    Read: as("read", { needs: { path: PATH } }),
    List: as("list", { needs: { path: PATH } }),
    Grep: finder("search", { path: PATH, glob: "glob" }),
    Glob: finder("glob", { pattern: ["glob_pattern", "pattern"], path: ["target_directory", ...PATH] }),
    Write: as("write", { needs: { path: PATH }, takes: { content: ["content", "contents"] } }),
    StrReplace: as("edit", { needs: { path: PATH, old: "old_string", new: "new_string" } }),
    Delete: as("delete", { needs: { path: PATH } }),
    WebFetch: as("fetch", { needs: { url: "url" } }),
    WebSearch: as("web_search", { needs: { query: ["search_term", "query"] }, labels: ["explanation"] }),
    Task: as("agent", { needs: { prompt: "prompt" }, labels: LABELS }),
    ...bookkeeping("TodoWrite AskQuestion SwitchMode CreatePlan ReadLints"),
  }),
};
