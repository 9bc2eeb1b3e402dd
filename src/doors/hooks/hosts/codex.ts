import { type Dialect, nestedDenial } from "../dialect.ts";
import { as, bookkeeping, patch, SYSTEM_SHELL, shell } from "../tools.ts";

export const codex: Dialect = {
  timeout: 600_000,
  denial: nestedDenial,
  // The input's `cwd` is whatever folder the agent named for this one command.
  project: () => process.cwd(),
  mcp: { prefix: "mcp__", separator: "__" },
  tools: () => ({
    Bash: shell(SYSTEM_SHELL, ["description", "justification"], ["workdir"]),
    apply_patch: patch(["command", "input"]),
    view_image: as("read", { needs: { path: "path" } }),
    spawn_agent: as("agent", { takes: { prompt: "message" } }),
    ...bookkeeping(`update_plan request_user_input tool_search list_mcp_resources list_mcp_resource_templates
      list_agent_models list_agents send_input send_message wait_agent resume_agent close_agent`),
  }),
};
