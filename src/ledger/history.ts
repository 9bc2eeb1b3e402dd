import type { EarlierCall } from "../base/conversation.ts";
import { denial, type Finding, type Verdict } from "../base/decision.ts";
import { gistOf } from "../base/json/leaves.ts";
import type { JsonObject } from "../base/json/value.ts";
import type { Labelled, Prerequisite } from "../base/labels.ts";
import { openAttempt } from "./attempts.ts";
import { sha256 } from "./chain.ts";
import { amend, type Circle, circleOf, earlierCallOf } from "./conversations.ts";
import type { Entry } from "./entry.ts";
import { isNamed, strikeOff } from "./handovers.ts";
import { shelve } from "./named-conversations.ts";
import { FLOW } from "./requests.ts";
import type { Lineage } from "./standing.ts";
import type { Conversation, Run, Source, Tx, View } from "./tables.ts";

// What a conversation's past means for a call, and what the call adds to that past.

/** For each label. After these, a labelled call writes nothing but its record. */
const MAX_SOURCES = 3;

/** How a call bears on the others in its conversation, under all of its run's policies. */
export interface Bearing {
  labels: Labelled[];
  /** Present if it is outbound: what follows once the conversation has both labels. */
  outbound?: Pick<Finding, "action" | "field" | "rule" | "observed"> | undefined;
  needs: (Prerequisite & Pick<Finding, "observed">)[];
  milestones: string[];
}

export interface Past {
  bearing: Bearing;
  circle: Circle;
  findings: Finding[];
  earlier?: EarlierCall[] | undefined;
}

export function recall(view: View, lineage: Lineage, entry: Entry, bearing: Bearing, now: number): Past {
  const circle = circleOf(view, lineage, entry, () => ({ tool: entry.shown.tool, args: entry.argsDigest() }), now);
  const past: Past = { bearing, circle, findings: [] };
  if (!bearing.outbound && bearing.needs.length === 0) return past;
  const load = (id: string) => view.get("conversation", id) ?? {};
  const [own, near] = [circle.own.map(load), circle.near.map(load)];
  past.findings = bearing.needs.flatMap((need) => unmet(need, own, near) ?? []);
  if (!bearing.outbound) return past;

  const sources = [...own, ...near].flatMap(({ sources = [] }) => sources).filter((source) => !isItself(source, entry));
  const named = (label: Source["label"]) => sources.filter((source) => source.label === label).map(nameOf);
  const [secrets, strangers] = [named("private"), named("untrusted")];
  // What a call reads, it can send. What it brings back cannot have steered it.
  if (bearing.labels.some(({ label }) => label === "private")) secrets.push("this very call");
  if (secrets.length === 0 || strangers.length === 0) return past;
  past.findings.push(flowFinding(bearing.outbound, circle, secrets, strangers));
  past.earlier = sources.map(earlierCallOf);
  return past;
}

const nameOf = ({ server, tool }: Source) => `\`${server === undefined ? tool : `${server}/${tool}`}\``;

function flowFinding(outbound: NonNullable<Bearing["outbound"]>, { own }: Circle, ...names: string[][]): Finding {
  const [secrets, strangers] = names.map((each) => [...new Set(each)].join(", "));
  const facts = `This conversation has taken in private material (${secrets}) and untrusted material (${strangers}), and this call could send data out.`;
  if (outbound.action === "deny") {
    const message = `${facts} The policy refuses that until the conversation ends.`;
    return { ...outbound, code: "flow_blocked", message, retry: "never" };
  }
  // A run can outlive a conversation, and an approval or a grant for this reason must not.
  const scope = FLOW + sha256(own.join()).slice(0, 12);
  return { ...outbound, code: "needs_human", message: `${facts} A person must approve it.`, scope };
}

const digestOf = (entry: Entry) => sha256(`${entry.shown.tool} ${entry.argsDigest()}`).slice(0, 32);
const witnessOf = ({ run, echo }: Entry) => echo && `${run} ${echo.witness}`;

/** Whether a source is this very call, as another of the host's hooks saw it or in an earlier leg. */
function isItself({ call, witness }: Source, entry: Entry): boolean {
  const isAgain = entry.continuation !== undefined || (entry.echo && witness && witness !== witnessOf(entry));
  return Boolean(isAgain) && call === digestOf(entry);
}

export function tooEarly({ field, message, rule, observed }: Bearing["needs"][number]): Finding {
  return { ...denial("rule_denied", field, message, rule), observed };
}

function unmet(need: Bearing["needs"][number], own: Conversation[], near: Conversation[]): Finding | undefined {
  const { milestone, field, rule, observed } = need;
  const holds = (test: (conversation: Conversation) => boolean | undefined) => own.every(test) || near.some(test);
  const isReached = ({ reached }: Conversation) => reached?.includes(milestone);
  if (holds(isReached)) return undefined;
  if (!holds((each) => isReached(each) || each.unseen?.some((other) => other.milestone === milestone))) {
    return tooEarly(need);
  }
  const name = milestone.slice(milestone.indexOf(":") + 1);
  const why = `This call needs \`${name}\` to have succeeded. That was started, but Gatelatch has not been told how it ended, so a person must confirm it.`;
  return { action: "ask", code: "needs_human", field, message: why, rule, observed };
}

/** Adds a decided call to its conversation, and says whether a milestone now waits on its outcome. */
export function remember(
  tx: Tx,
  run: Run,
  entry: Entry,
  { bearing, circle }: Past,
  { verdict, seq }: { verdict: Verdict; seq: number },
  now: number,
): true | undefined {
  if (circle.announced) strikeOff(tx, circle.announced.connection, circle.announced.call, verdict);
  if (verdict !== "allow") return undefined;
  if (bearing.milestones.length > 0 || bearing.labels.some(({ label }) => label !== "outbound")) {
    for (const id of circle.own.filter(isNamed)) shelve(tx, id, run.id, now);
  }
  for (const { label, field } of bearing.labels) {
    if (label === "outbound") continue;
    for (const id of circle.own) {
      const known = tx.get("conversation", id)?.sources?.filter((source) => source.label === label) ?? [];
      if (known.length >= MAX_SOURCES) continue;
      const call = digestOf(entry);
      if (known.some((source) => source.call === call)) continue;
      const { tool, server, args } = entry.shown;
      const gist = gistOf(args as JsonObject, [{ field }]);
      const at = new Date(now).toISOString();
      const source = { label, run: run.name, seq, at, tool, server, field, gist, call, witness: witnessOf(entry) };
      amend(tx, id, ({ sources = [] }) => ({ sources: [...sources, source] }));
      // A host can resume a conversation after a power cut.
      if (known.length === 0) tx.sync();
    }
  }
  const { milestones } = bearing;
  if (milestones.length === 0) return undefined;
  openAttempt(tx, { run: run.id, seq, conversations: circle.own, milestones, call: entry.unreported });
  return true;
}
