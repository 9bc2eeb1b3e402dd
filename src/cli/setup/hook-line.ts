import { HOOK_HOSTS, type HookHost } from "../../base/hosts.ts";
import type { Launch } from "./launch.ts";
import { HOOK_TIMEOUT } from "./profiles.ts";

// Most hosts run the tool when a hook cannot start or crashes, so the line itself turns every failure into a block.

export interface HookLine extends Launch {
  host: HookHost;
  policy: string;
  /** For the event after a tool. */
  post?: boolean | undefined;
}

type Dialect = "sh" | "powershell";

const NATIVE: Dialect = process.platform === "win32" ? "powershell" : "sh";
const HINT = "Gatelatch could not start, so this call is blocked. Ask the user to run: gatelatch setup";

const COPILOT_REFUSAL = { permissionDecision: "deny", permissionDecisionReason: HINT };

/** Copilot CLI, which also runs VS Code's hooks, and Cursor show the model only what is on standard output. */
const REFUSALS: Partial<Record<HookHost, object>> = {
  copilot: COPILOT_REFUSAL,
  vscode: COPILOT_REFUSAL,
  cursor: { permission: "deny", user_message: HINT },
};

/** Gemini CLI expands `$NAME` even inside quotes, so no name may follow a `$`. */
function quote(word: string, dialect: Dialect): string {
  if (dialect === "powershell") {
    const quoted = `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
    return word.includes("$") ? `(${quoted.replaceAll("$", () => "$'+'")})` : quoted;
  }
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  return `'${word.replaceAll("'", "'\\''").replaceAll("$", () => "$''")}'`;
}

function unquote(word: string, dialect: Dialect): string {
  if (dialect === "sh") return word.replace(/'([^']*)'|\\(')/g, "$1$2");
  const parts = word.match(/'(?:[^']|'')*'/g) ?? [];
  return parts.map((part) => part.slice(1, -1).replace(/(['\u2018-\u201b])\1/g, "$1")).join("");
}

export function writeHookLine({ node, script, state, host, policy, post }: HookLine, dialect = NATIVE): string {
  const word = (text: string) => quote(text, dialect);
  const hook = `${word(node)} ${word(script)} hook ${host} --policy ${word(policy)} --timeout ${HOOK_TIMEOUT}s${post ? " --post" : ""}`;
  const refusal = REFUSALS[host] && JSON.stringify(REFUSALS[host]);
  if (dialect === "powershell") {
    const home = state === undefined ? "" : `Set-Item Env:GATELATCH_HOME ${word(state)}; `;
    const hint = `${refusal ? `'${refusal}'; ` : ""}[Console]::Error.WriteLine('${HINT}')`;
    return `${home}try { & ${hook}; if ($LASTEXITCODE -in 0,2) { exit $LASTEXITCODE } } catch {}; ${hint}; exit 2`;
  }
  // Some hosts use the login shell, which may be fish, so the logic is handed to sh.
  const home = state === undefined ? "" : `GATELATCH_HOME=${word(state)} `;
  const hint = `${refusal ? `echo ${JSON.stringify(refusal)}; ` : ""}echo "${HINT}" >&2`;
  return `${home}/bin/sh -c '"$@" || { [ $? = 2 ] && exit 2; ${hint}; exit 2; }' gatelatch ${hook}`;
}

const WORD = String.raw`(?:'[^']*'|\\'|[^\s'\\;])+`;
const HOOK = `(?<node>${WORD}) (?<script>${WORD}) hook (?<host>${HOOK_HOSTS.join("|")}) --policy (?<policy>${WORD})`;
const LINES: Record<Dialect, RegExp> = {
  sh: new RegExp(`^(?:GATELATCH_HOME=(?<state>${WORD}) )?/bin/sh -c '[^']*' gatelatch ${HOOK}`),
  powershell: new RegExp(`^(?:Set-Item Env:GATELATCH_HOME (?<state>${WORD}); )?try \\{ & ${HOOK}`),
};

/** The parts of a line that set-up wrote. */
export function readHookLine(line: string): HookLine | undefined {
  for (const dialect of ["sh", "powershell"] as const) {
    const found = LINES[dialect].exec(line)?.groups;
    if (!found) continue;
    const part = (name: string) => unquote(found[name] ?? "", dialect);
    const host = found.host as HookHost;
    return {
      node: part("node"),
      script: part("script"),
      state: part("state") || undefined,
      host,
      policy: part("policy"),
    };
  }
  return undefined;
}

/** Whether a line calls Gatelatch's hook for a host, whoever wrote it. */
export function callsHook(line: string, host: HookHost): boolean {
  return new RegExp(String.raw`(?:gatelatch(?:@[\w.]+)?|cli\.js)['"]?\s+hook\s+${host}\b`).test(line);
}
