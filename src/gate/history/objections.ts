import { BUILT_IN, type Code, type Violation } from "../../base/decision.ts";

/**
 * A violation that says only that the policy had no entry for something, which is what learning is for. Records tell
 * that from a rule's objection by the wording alone. Each test is tied to an end that the agent's text cannot supply.
 */
const UNLISTED: Partial<Record<Code, RegExp>> = {
  purpose_exceeded: /^The policy does not list /,
  argument_unknown: /^/,
  path_outside_workspace: /^/,
  path_relative: /^/,
  host_not_allowed: /Use a host that is, or add this one\.$/,
  command_denied: /Use a command that is, or ask the user to add this one\.$/,
  needs_human: new RegExp(
    [
      "^A person must approve this call\\.$",
      "` needs a person's approval\\.$",
      " is not under `shell\\.allow`, so a person must approve it\\.$",
      "(?:outside the policy's folders|the policy has no `paths\\.write`), so a person must approve this call\\.$",
      "^This could overwrite any file, since the policy has no paths\\.write",
    ].join("|"),
  ),
};

/** These come of the run's state or of earlier calls, and say nothing of the call itself. */
const OF_THE_MOMENT: readonly Code[] = [
  "killed",
  "paused",
  "lease_expired",
  "deadline_exceeded",
  "tool_changed",
  "context_changed",
  "flow_blocked",
  "bad_request",
  "policy_invalid",
  "store_unavailable",
];

/** A tool that is clipped, gone or new since pinning, and a call whose earlier one ended out of sight. */
const SAID_OF_THE_MOMENT: Partial<Record<Code, RegExp>> = {
  purpose_exceeded: /^The operator has taken `/,
  needs_human:
    /^The server does not list |It needs a person's approval until the operator accepts it\.$|has not been told how it ended, so a person must confirm it\.$/,
};

/** Without a line of the policy behind it, only a pinned schema can have refused a field. */
const isOfPin = ({ code, rule }: Violation) => code === "argument_unknown" && rule === BUILT_IN;

export function isUnlisted(violation: Violation): boolean {
  return !isOfPin(violation) && UNLISTED[violation.code]?.test(violation.message) === true;
}

export function isOfTheMoment(violation: Violation): boolean {
  const { code, field, message } = violation;
  const isOfState = OF_THE_MOMENT.includes(code) || field === "context" || SAID_OF_THE_MOMENT[code]?.test(message);
  return isOfState || isOfPin(violation) || isOfFlow(violation) || isOfOrder(violation);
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

export function isOutsideRoots({ message }: Violation): boolean {
  return message.endsWith("outside the policy's folders, so a person must approve this call.");
}
