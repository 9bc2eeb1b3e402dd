import type { Call } from "../../base/call.ts";
import type { JsonObject } from "../../base/json/value.ts";
import type { Policy } from "../../policy/policy.ts";
import { type Examined, examine, type World } from "../history/examine.ts";
import { CUT, withStandIns } from "../history/past-call.ts";

const HERE_DOCUMENT = /<<-?\s*\\?['"]?([\w.-]+)/g;

/** Examines what a record kept of a call. Of a command that was cut, that is its whole lines, or else its whole words. */
export function examineKept(policy: Policy, call: Call, world: World): Examined {
  const { roles } = policy.toolRule(call.server, call.tool);
  const args = withStandIns(call.args) as JsonObject;
  const [name, command] =
    Object.entries(call.args).find(
      ([key, value]) => roles.get(key) === "shell" && typeof value === "string" && value.includes(CUT),
    ) ?? [];
  if (name !== undefined) {
    for (const start of completions(command as string)) {
      const examined = examine(policy, { ...call, args: { ...args, [name]: withStandIns(start) } }, world);
      if (examined.findings.every(({ code }) => code !== "command_unclear")) return examined;
    }
  }
  return examine(policy, { ...call, args }, world);
}

/** The start of a command, with each way of closing what the cut may have left open. */
function completions(command: string): string[] {
  const kept = command.slice(0, command.lastIndexOf(CUT));
  const end = kept.includes("\n") ? kept.lastIndexOf("\n") : kept.search(/\s\S*$/);
  const start = kept.slice(0, Math.max(end, 0)).replace(/[\s&|\\]+$/, "");
  const delimiter = [...start.matchAll(HERE_DOCUMENT)].at(-1)?.[1];
  const closers = ["", '"', "'"];
  const isInDocument = delimiter !== undefined && !start.split("\n").includes(delimiter);
  return isInDocument
    ? [`${start}\n${delimiter}`, `${start}\n${delimiter}\n)"`]
    : closers.map((closer) => start + closer);
}
