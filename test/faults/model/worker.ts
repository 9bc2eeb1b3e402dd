import { appendFileSync, statSync } from "node:fs";
import { Gatekeeper } from "../../../src/gate/gatekeeper.ts";
import { LocalGate } from "../../../src/gate/local-gate.ts";
import { Operator } from "../../../src/gate/operator.ts";
import { dice } from "../support.ts";
import { EPOCH, GRANT, TICK } from "./terms.ts";

// One of several processes that act at random on one ledger. It sends back what it did and what it was told.

const [path, clockFile, seed, steps] = process.argv.slice(2);
const { below, pick } = dice(seed);
const clock = () => EPOCH + statSync(clockFile).size * TICK;
const keeper = await Gatekeeper.open({ clock });
const { ledger } = keeper;

const BUSY = ["a", "a.1", "a.1.1", "b", "b.1"];
/** These are used so seldom that their leases run out. */
const IDLE = ["a.2", "c"];
const anyRun = () => pick(below(25) === 0 ? IDLE : BUSY);
const gates = new Map();
const history = [];
const asked = [];

async function join(run) {
  const parent = run.includes(".") ? run.slice(0, run.lastIndexOf(".")) : undefined;
  if (parent && !gates.has(parent)) await join(parent);
  const gate = await LocalGate.join(keeper, { run, parent, policy: { path } });
  await gates.get(run)?.close();
  gates.set(run, gate);
  return gate;
}

async function admit(run, tool, args) {
  const gate = gates.get(run) ?? (await join(run));
  const { decision, seq } = await gate.admit({ tool, args });
  history.push({ chain: gate.id, seq, tool, args, verdict: decision.verdict });
  if (decision.request) asked.push({ id: decision.request, call: [run, tool, args] });
  if (["killed", "lease_expired"].includes(decision.violations[0]?.code)) await revive(run);
}

async function revive(run) {
  const parts = run.split(".");
  for (const name of parts.map((_, depth) => parts.slice(0, depth + 1).join("."))) {
    await act("restart", name);
    await join(name);
  }
}

/** Each act is done under a name of its own, by which its record is found. */
async function act(kind, target, ...rest) {
  const by = `${seed}/${history.length}`;
  const after = await ledger.store.lastPosition();
  const from = clock();
  const refusal = await new Operator(ledger, by)[kind](target, ...rest).then(
    () => undefined,
    ({ code }) => code,
  );
  history.push({ by, kind, target, refusal, after, times: [from, clock()] });
}

const recent = () => pick(asked.slice(-4)) ?? { id: "none", call: ["a", "read", {}] };
const CHOICES = [
  [12, () => admit(anyRun(), "read", {})],
  [1, () => admit(anyRun(), "drop", {})],
  [10, () => admit(anyRun(), "pay", { amount: 1 + below(9) })],
  [10, () => admit(anyRun(), "deploy", { to: below(3) })],
  [8, () => admit(anyRun(), "wire", { amount: 1 + below(3) })],
  [12, () => admit(...recent().call)],
  [10, () => act("approve", recent().id)],
  [1, () => act("approve", asked.findLast(({ call }) => call[1] === "deploy")?.id ?? "none", { duration: GRANT })],
  [2, () => act("reject", recent().id)],
  [3, () => act("revoke", recent().id)],
  [1, () => act("pause", anyRun())],
  [8, () => act("resume", anyRun())],
  [1, () => (below(3) === 0 ? act("pauseAll") : act("kill", anyRun()))],
  [3, () => act("resumeAll")],
  [1, () => act("restart", anyRun())],
  [1, () => act(pick(["clip", "unclip", "unclip"]), anyRun(), "read")],
  [2, () => appendFileSync(clockFile, "x")],
].flatMap(([weight, choice]) => Array(weight).fill(choice));

for (const run of [...BUSY, ...IDLE]) await join(run);
await new Promise((resolve) => process.once("message", resolve).send("ready"));
for (let step = 0; step < Number(steps); step++) {
  // A child cannot be joined under a parent that another process has just replaced.
  await Promise.resolve(pick(CHOICES)()).catch((error) => error.code === "refused" || Promise.reject(error));
}
await keeper.close();
process.send(history, () => process.exit());
