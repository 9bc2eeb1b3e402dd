// Sorts recorded violations. The code, field and rule decide where they can. Where two kinds share all three, the
// wording does, by an end that the agent's text cannot supply. Records keep their wording for good.
import { BUILT_IN, type Code, type Violation } from "../../base/decision.ts";

const ALWAYS_UNLISTED: readonly Code[] = ["argument_unknown", "path_outside_workspace", "path_relative"];

/** A `deny` entry, or a rule, gives these codes too. */
const SAID_OF_UNLISTED: Partial<Record<Code, RegExp>> = {
  purpose_exceeded: /^The policy does not list /,
  host_not_allowed: /Use a host that is, or add this one\.$/,
  command_denied: /Use a command that is, or ask the user to add this one\.$/,
  needs_human: new RegExp(
    [
      " is not under `shell\\.allow`, so a person must approve it\\.$",
      "(?:outside the policy's folders|the policy has no `paths\\.write`), so a person must approve this call\\.$",
      "^This could overwrite any file, since the policy has no paths\\.write",
    ].join("|"),
  ),
};

/** These come of the gate's state or of earlier calls, and say nothing of the call itself. */
const OF_THE_MOMENT: readonly Code[] = ["tool_changed", "context_changed", "bad_request", "policy_invalid"];

/** Without a line of the policy behind it, only a pinned schema can have refused a field. */
const isOfPin = ({ code, rule }: Violation) => code === "argument_unknown" && rule === BUILT_IN;

const asksOfTool = ({ code, field, message }: Violation, words: RegExp) =>
  code === "needs_human" && field === "tool" && words.test(message);

/** Whether it says only that the policy had no entry for something, which is what learning is for. */
export function isUnlisted(violation: Violation): boolean {
  const { code, message } = violation;
  if (ALWAYS_UNLISTED.includes(code)) return !isOfPin(violation);
  return SAID_OF_UNLISTED[code]?.test(message) || asksOfTool(violation, /^`[\s\S]*` needs a person's approval\.$/);
}

export function isOfTheMoment(violation: Violation): boolean {
  const { code, field, rule, message } = violation;
  if (field === "run" || field === "context" || OF_THE_MOMENT.includes(code)) return true;
  // A clip: a tool that is listed, and that no line of the policy refuses.
  if (code === "purpose_exceeded") return rule === BUILT_IN && !isUnlisted(violation);
  // A tool that is gone or new since pinning.
  if (asksOfTool(violation, /^The server does not list `|approval until the operator accepts it\.$/)) return true;
  const isUnconfirmed = code === "needs_human" && message.endsWith("how it ended, so a person must confirm it.");
  return isUnconfirmed || isOfPin(violation) || isOfFlow(violation) || isOfOrder(violation);
}

export function isOfFlow({ code, message }: Violation): boolean {
  return code === "flow_blocked" || (code === "needs_human" && message.startsWith("This conversation has taken in "));
}

/** A call that came before the one that its `after` names. */
export function isOfOrder({ code, message }: Violation): boolean {
  return code === "rule_denied" && /` has succeeded\. (?:Call that first|Run exactly that first, .*)\.$/.test(message);
}

/** Whether something that a person wrote in the policy stands behind it. */
export function isByRule({ code, rule }: Violation): boolean {
  return rule !== BUILT_IN && code !== "inline_secret" && code !== "command_unclear";
}

/** A refusal for the address that a name had, and not for the name. */
export function isOfAddress({ code, message }: Violation): boolean {
  if (code !== "address_not_public" && code !== "host_not_allowed") return code === "host_unresolved";
  return /^`[^`]*` resolves to /.test(message);
}

export function isOutsideRoots({ code, message }: Violation): boolean {
  return (
    code === "needs_human" && message.endsWith("outside the policy's folders, so a person must approve this call.")
  );
}
