import { type Dialect, nestedDenial } from "../dialect.ts";
import { as, bookkeeping, finder, shell, unknown } from "../tools.ts";

const LABELS = ["description"];

export const claude: Dialect = {
  timeout: 600_000,
  denial: nestedDenial,
  project: () => process.env.CLAUDE_PROJECT_DIR,
  mcp: { prefix: "mcp__", separator: "__" },
  tools: () => ({
    Bash: shell("shell", LABELS),
    PowerShell: shell("powershell", LABELS),
    // With `ws` it opens a socket, for which there is no common tool.
    Monitor: (call) =>
      "ws" in call.input && !call.input.command ? unknown("claude", call) : shell("shell", LABELS)(call),
    Read: as("read", { needs: { path: "file_path" } }),
    LS: as("list", { needs: { path: "path" } }),
    Grep: finder("search", { path: "path", glob: "glob" }),
    Glob: finder("glob", { path: "path" }),
    Write: as("write", { needs: { path: "file_path", content: "content" } }),
    Edit: as("edit", { needs: { path: "file_path", old: "old_string", new: "new_string" } }),
    MultiEdit: as("edit", { needs: { path: "file_path" } }),
    NotebookEdit: as("edit", { needs: { path: "notebook_path" }, takes: { new: "new_source" } }),
    WebFetch: as("fetch", { needs: { url: "url" } }),
    WebSearch: as("web_search", { needs: { query: "query" } }),
    Agent: as("agent", { needs: { prompt: "prompt" }, labels: LABELS }),
    Task: as("agent", { needs: { prompt: "prompt" }, labels: LABELS }),
    ...bookkeeping(`TodoWrite TaskCreate TaskGet TaskUpdate TaskList TaskOutput TaskStop BashOutput KillShell
      AskUserQuestion EnterPlanMode ExitPlanMode Skill ToolSearch ListAgents ReportFindings ScheduleWakeup CronList
      ReadNotifications ListMcpResourcesTool StructuredOutput`),
  }),
};
