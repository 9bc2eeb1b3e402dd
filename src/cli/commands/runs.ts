import { GatelatchError } from "../../base/errors.ts";
import { plural, visible } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import type { RunStatus } from "../../gate/operator.ts";
import type { OperatorActs } from "../../gate/remote/remote-operator.ts";
import { lacksLedger, operate, sayNoLedger } from "../operate.ts";
import { jsonLine, paint, print, printPaced, timeLeft, toolLabel } from "../output.ts";

export async function status(run: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const [runs, allPaused] = await operate(
    (operator) => Promise.all([operator.status(run), operator.allPaused()]),
    run === undefined ? () => [[], false] : undefined,
  );
  if (json) return void (await printPaced(runs.map(jsonLine)));
  if (allPaused) print("Everything is paused, new runs too, until `gatelatch resume --all`.");
  const names = new Set(runs.map((each) => each.run));
  const children = new Map<string | undefined, RunStatus[]>();
  for (const each of runs) {
    const parent = each.parent !== undefined && names.has(each.parent) ? each.parent : undefined;
    if (!children.get(parent)?.push(each)) children.set(parent, [each]);
  }
  const tree = (parent?: string): string[] =>
    (children.get(parent) ?? []).flatMap((each) => [
      ...describeRun(each),
      ...tree(each.run).map((line) => `  ${line}`),
    ]);
  print(tree().join("\n") || "No run has started yet.");
}

function describeRun({
  run,
  projects,
  olderConversations,
  state,
  why,
  leaseEndsAt,
  deadline,
  clipped,
  pending,
  approvals,
  grants,
  budgets,
}: RunStatus): string[] {
  const going = state === "live" || state === "paused";
  const details = [
    why,
    projects && `project: ${projects.join(", ")}`,
    olderConversations && `${plural(olderConversations, "older conversation")}; \`gatelatch status ${run}\` lists all`,
    leaseEndsAt && `lease ends in ${timeLeft(leaseEndsAt)}`,
    going && deadline && `deadline in ${timeLeft(deadline)}`,
    clipped.length > 0 && `clipped: ${clipped.join(", ")}`,
    pending > 0 && `${plural(pending, "request")} waiting`,
    ...approvals.map(
      (approval) =>
        `approval ${approval.id}: ${toolLabel(approval)} once, by ${approval.by}, ${timeLeft(approval.expiresAt)} left`,
    ),
    ...grants.map(
      (grant) =>
        `grant ${grant.id}: ${toolLabel(grant)} (${grant.scopes.join("; ")}), by ${grant.by}, ${timeLeft(grant.expiresAt)} left`,
    ),
    ...budgets.map(({ name, left, limit, per }) => `budget ${name}: ${left} left of ${limit} per ${per}`),
  ];
  const colour = state === "live" ? "green" : going ? "yellow" : "red";
  return [
    `${paint("bold", visible(run))}  ${paint(colour, state)}`,
    ...details.flatMap((detail) => (detail ? `  - ${visible(detail)}` : [])),
  ];
}

function assertOneTarget(run: string | undefined, all: boolean | undefined): void {
  if ((run === undefined) === !all) throw new GatelatchError("bad_usage", "Give either a run's name or --all.");
}

export async function pause(
  run: string | undefined,
  { all, reason }: { all?: boolean; reason?: string },
): Promise<void> {
  assertOneTarget(run, all);
  if (all && (await lacksLedger())) sayNoLedger("Making a new one.");
  await operate(
    (operator) => (run === undefined ? operator.pauseAll(reason) : operator.pause(run, reason)),
    all ? "make" : undefined,
  );
  print(run === undefined ? "Paused everything, new runs too, until `gatelatch resume --all`." : `Paused ${run}.`);
}

export async function resume(run: string | undefined, { all }: { all?: boolean }): Promise<void> {
  assertOneTarget(run, all);
  if (run === undefined) {
    const lifted = "Lifted the pause on everything. A run that was paused by name stays paused.";
    const resumed = (operator: OperatorActs) => operator.resumeAll().then(() => lifted);
    return print(await operate(resumed, () => "Nothing is paused."));
  }
  const stillHeld = await operate((operator) => operator.resume(run));
  if (stillHeld)
    throw new GatelatchError("refused", `${run} has no pause of its own now, but is still held. ${stillHeld}`);
  print(`Resumed ${run}.`);
}

export async function clip(run: string, tool: string, { undo }: { undo?: boolean }): Promise<void> {
  await operate((operator) => (undo ? operator.unclip(run, tool) : operator.clip(run, tool)));
  const shown = visible(maskText(tool));
  print(undo ? `Gave ${shown} back to ${run}.` : `Took ${shown} away from ${run} and its descendants.`);
}

export async function kill(run: string, { reason }: { reason?: string }): Promise<void> {
  await operate((operator) => operator.kill(run, reason));
  print(`Killed ${run} and its descendants.`);
}

export async function restart(run: string): Promise<void> {
  await operate((operator) => operator.restart(run));
  print(
    `${run} is a new run. Whatever was connected stays with the dead one, so reconnect the server or start the agent again.`,
  );
}
