// What one decision costs with its facts in hand: both of the engine's steps, and the verdict.
import { preparsePolicySet, statefulIsAuthorized } from "@cedar-policy/cedar-wasm/nodejs";
import { compileObject, gatherFixedFacts, WORKSPACE } from "../scripts/fixed-world.ts";
import { decide } from "../src/base/decision.ts";
import type { JsonObject } from "../src/base/json/value.ts";
import { toCall } from "../src/base/to-call.ts";
import { inspect } from "../src/engine/inspect.ts";
import type { Policy } from "../src/policy/policy.ts";
import { median, ratio } from "./support/measure.ts";

/** Takes a counter, so that successive runs get different input. */
type Work = (index: number) => unknown;
type Sample = [tool: string, args: JsonObject];

const VARIANTS = 64;
const ROUNDS = 15;
const ROUND_MS = 10;
const WARM_UP_MS = 150;

const SETTINGS = {
  tools: {
    "get_*": "allow",
    "*delete*": "deny",
    read_text_file: { action: "allow", readonly: true },
    fetch: "allow",
    save_note: "allow",
    pay: {
      action: "allow",
      args: { amount: { type: "integer", minimum: 1 }, currency: { enum: ["GBP"] }, memo: "text" },
      rules: [{ when: "args.amount > 5000", action: "ask" }],
      spend: { daily: "args.amount" },
    },
  },
  paths: { read: ["."], write: ["out"], deny: ["**/*.pem"] },
  network: { allow: ["*.example.com"] },
  budgets: { daily: { limit: 20000, per: "day" } },
};

const CEDAR_RULE = `permit (principal, action == Action::"pay", resource)
  when { context.amount >= 1 && context.amount <= 5000 && context.currency == "GBP" };`;

const payment = (n: number): Sample => ["pay", { amount: 1200 + n, currency: "GBP", memo: `Invoice ${4000 + n}` }];
const prose = (n: number) => `Release ${n} retries a failed upload twice, then reports "gave up" with the reason.\n`;

const TYPICAL: Record<string, (n: number) => Sample> = {
  "plain call": (n) => ["get_order", { order_id: `W${8000 + n}`, include_items: true, limit: 20 }],
  path: (n) => ["read_text_file", { path: `${WORKSPACE}/src/part-${n}.ts` }],
  URL: (n) => ["fetch", { url: `https://api${n % 4}.example.com/v1/items/${n}?page=2` }],
  "payment with a rule and a budget": payment,
  "10 KB of text": (n) => ["save_note", { text: Array.from({ length: 128 }, (_, line) => prose(n + line)).join("") }],
};

export async function benchEngine(): Promise<object[]> {
  const policy = await compileObject(SETTINGS);
  const rows = Object.entries(TYPICAL).map(([name, sample]) => {
    const messages = messagesOf(sample);
    const parse: Work = (index) => JSON.parse(messages[index % VARIANTS] as string);
    return compare(name, deciding(policy, messages), "JSON.parse", parse);
  });
  return [
    ...rows,
    compare("1,000 tools", await amongTools(1000), "10 tools", await amongTools(10)),
    compare("payment", deciding(policy, messagesOf(payment)), "cedar-wasm, policy preparsed", cedarDeciding()),
  ];
}

function messagesOf(sample: (n: number) => Sample): string[] {
  return Array.from({ length: VARIANTS }, (_, id) => {
    const [name, args] = sample(id);
    return JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } });
  });
}

function deciding(policy: Policy, messages: string[]): Work {
  const calls = messages.map((message) => toCall(JSON.parse(message)));
  const cases = calls.map((call) => ({ call, facts: gatherFixedFacts(inspect(policy, call).needs) }));
  return (index) => {
    const { call, facts } = cases[index % VARIANTS] as (typeof cases)[number];
    const { verdict } = decide(inspect(policy, call).judge(facts).findings);
    if (verdict !== "allow") throw new Error(`\`${call.tool}\` was not allowed, so the wrong thing would be timed.`);
  };
}

/** A tenth of the entries are patterns, and the calls are spread over the exact ones. */
async function amongTools(count: number): Promise<Work> {
  const entries = Array.from({ length: count }, (_, n) => (n % 10 ? [`tool_${n}`, "allow"] : [`other_${n}_*`, "ask"]));
  const policy = await compileObject({ tools: Object.fromEntries(entries) });
  const toolFor = (n: number) => `tool_${((n * 70) % count) + 1 + (n % 9)}`;
  return deciding(
    policy,
    messagesOf((n) => [toolFor(n), { order_id: `W${8000 + n}`, limit: 20 }]),
  );
}

/** Cedar is given less to do: it does not close the list of arguments, look for secrets or work out a charge. */
function cedarDeciding(): Work {
  preparsePolicySet("pay", { staticPolicies: CEDAR_RULE });
  const requests = Array.from({ length: VARIANTS }, (_, n) => ({
    principal: { type: "Agent", id: "billing" },
    action: { type: "Action", id: "pay" },
    resource: { type: "Tool", id: "pay" },
    context: payment(n)[1] as Record<string, string | number>,
    preparsedPolicySetId: "pay",
    entities: [],
  }));
  return (index) => {
    const answer = statefulIsAuthorized(requests[index % VARIANTS] as (typeof requests)[number]);
    if (answer.type !== "success" || answer.response.decision !== "allow") throw new Error("Cedar did not allow it.");
  };
}

/** The two take turns, so that a busy machine slows both alike. */
function compare(name: string, work: Work, baseline: string, baselineWork: Work): object {
  timeOf(work, WARM_UP_MS);
  timeOf(baselineWork, WARM_UP_MS);
  const rounds = Array.from({ length: ROUNDS }, () => ({
    own: timeOf(work, ROUND_MS),
    other: timeOf(baselineWork, ROUND_MS),
  }));
  const time = median(rounds.map(({ own }) => own));
  const baselineTime = median(rounds.map(({ other }) => other));
  return {
    decision: name,
    µs: ratio(time, 1),
    baseline,
    "baseline µs": ratio(baselineTime, 1),
    "×": ratio(time, baselineTime),
  };
}

function timeOf(work: Work, milliseconds: number): number {
  const start = performance.now();
  let runs = 0;
  while (performance.now() - start < milliseconds) for (let index = 0; index < VARIANTS; index++) work(runs++);
  return ((performance.now() - start) * 1000) / runs;
}
