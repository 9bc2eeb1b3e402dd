import type { Decision, Retry } from "../base/decision.ts";
import { isOfOrder } from "./history/objections.ts";

const ADVICE: Record<Retry, string> = {
  after_approval:
    "Tell your user that it is waiting in Gatelatch, where `gatelatch pending` in their own terminal shows it. " +
    "The editor's Allow button is not approval, and neither is a yes in this chat. " +
    "Once they have approved it there, send exactly the same call again.",
  later: "The same call may pass later. Do not repeat it at once.",
  after_resume: "Stop and tell your user, who can see why with `gatelatch status`. Retry only when they say so.",
  after_change:
    "The same call will be refused again, and no approval can change that. Put right what is listed, or tell your user, who can see it with `gatelatch log`.",
  never:
    "Do not retry, and do not look for another way to do the same thing. Tell your user, who can see it with `gatelatch log`.",
};

const CHANGED_TOOL =
  "Tell your user, who can read the change with `gatelatch pins` in their own terminal. Retry only when they say so.";

const TOO_EARLY = "Send this call again once that has succeeded. No approval can take its place.";

const MAX_LISTED = 20;

/** A refusal in words for the model. It says where a person can look, and never how to approve. */
export function explain({ verdict, retry = "never", violations, request }: Decision): string {
  const opening =
    verdict === "ask"
      ? `Gatelatch has not run this call: it needs a person's approval (request ${request}).`
      : "Gatelatch refused this call.";
  const reasons = violations.slice(0, MAX_LISTED).map(({ code, field, message }) => `- ${code} (${field}): ${message}`);
  if (violations.length > MAX_LISTED) reasons.push(`- and ${violations.length - MAX_LISTED} more`);
  const awaitsPin =
    verdict === "deny" && retry === "after_approval" && violations.some(({ code }) => code === "tool_changed");
  const isEarly = verdict === "deny" && violations.every(isOfOrder);
  return [opening, ...reasons, awaitsPin ? CHANGED_TOOL : isEarly ? TOO_EARLY : ADVICE[retry]].join("\n");
}
