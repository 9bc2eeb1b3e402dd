import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createSidecar } from "../../support/sidecar.ts";
import { createSite } from "../../support/site.ts";

export const AGENT_POLICY = {
  extends: ["coding-agent"],
  default: "ask",
  paths: { write: ["$PROJECT"] },
  approvals: { wait: "0s" },
};

/** Each host's envelope around a tool's name and arguments. */
export const ENVELOPES = {
  claude: (tool_name, tool_input, id) => ({
    ...{ session_id: id, prompt_id: "p", permission_mode: "default", hook_event_name: "PreToolUse" },
    ...{ tool_name, tool_input, tool_use_id: "call_7" },
  }),
  codex: (tool_name, tool_input, id) => ({
    ...{ session_id: id, turn_id: "t", permission_mode: "default", hook_event_name: "PreToolUse" },
    ...{ tool_name, tool_input, tool_use_id: "call_7" },
  }),
  gemini: (tool_name, tool_input, id) => ({
    ...{ session_id: id, timestamp: "2030-01-01T00:00:00Z", hook_event_name: "BeforeTool", tool_name, tool_input },
  }),
  copilot: (toolName, toolArgs, id) => ({ sessionId: id, timestamp: 1, toolName, toolArgs }),
  pascal: (tool_name, tool_input, id) => ({
    ...{ session_id: id, timestamp: "2030-01-01T00:00:00Z", hook_event_name: "PreToolUse", tool_name, tool_input },
  }),
  cursor: (tool_name, tool_input, id) => ({
    ...{ conversation_id: id, cursor_version: "3", hook_event_name: "preToolUse", tool_name, tool_input },
  }),
  vscode: (tool_name, tool_input, id) => ({
    ...{ sessionId: id, timestamp: "2030-01-01T00:00:00Z", hookEventName: "PreToolUse" },
    ...{ tool_name, tool_input, tool_use_id: "call_7" },
  }),
};

export const SHELLS = {
  claude: "Bash",
  codex: "Bash",
  gemini: "run_shell_command",
  copilot: "bash",
  pascal: "Bash",
  cursor: "Shell",
  vscode: "run_in_terminal",
};

export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

/** A site whose `hook` resolves to the process's result, with `said`: `pass`, or the codes of the refusal. */
export function createHookSite(policy = {}) {
  const site = createSite({ ...AGENT_POLICY, ...policy });
  return withHook(site, ["--policy", site.policy]);
}

/** Whether a hook here can hand its input to a sidecar. */
export const hasShortcut = process.platform === "linux";

/** The same, through a sidecar that runs beside it. */
export async function createServedHookSite(policy = {}) {
  const sidecar = await createSidecar();
  const { site, url, agent } = sidecar;
  sidecar.edit({ ...AGENT_POLICY, paths: { write: [site.workspace] }, ...policy });
  const tokenFile = put(join(site.root, "agent.token"), agent.token);
  return Object.assign(withHook(site, ["--gate", url, "--token-file", tokenFile]), { sidecar, tokenFile });
}

function withHook(site, usualFlags) {
  const payload = (tool, input, { host = "claude", id = "first", cwd = site.workspace, more = {} } = {}) =>
    JSON.stringify({ ...ENVELOPES[host](tool, input, id), cwd, ...more });

  async function hook(tool, input, options = {}) {
    const { host = "claude", declared = host === "pascal" ? "copilot" : host, flags = usualFlags } = options;
    const result = await site.run(["hook", declared, ...flags], {
      input: payload(tool, input, options),
      env: { ...site.env, ...options.env },
      cwd: options.runIn ?? site.workspace,
    });
    const codes = [...new Set(result.stderr.match(/(?<=^- )\w+/gm))].join(" ");
    return { ...result, said: result.code === 0 ? "pass" : codes || result.stderr };
  }

  /** Also says which parts of the bundle, and which of Node's modules, the hook loaded. */
  async function traced(tool, input, options = {}) {
    const LOADED_FILE = join(site.root, randomUUID());
    const NODE_OPTIONS = `--require ${JSON.stringify(join(import.meta.dirname, "loaded.cjs"))}`;
    const result = await hook(tool, input, { ...options, env: { ...options.env, LOADED_FILE, NODE_OPTIONS } });
    return { ...result, ...JSON.parse(readFileSync(LOADED_FILE, "utf8")) };
  }

  const said = async (tool, input, options = {}) => (await hook(tool, input, options)).said;
  const sh = (command, options = {}) => said(SHELLS[options.host ?? "claude"], { command }, options);
  return Object.assign(site, { home: site.env.HOME, payload, hook, traced, said, sh });
}
