import { Gatekeeper } from "../../src/gate/gatekeeper.ts";
import { LocalGate } from "../../src/gate/local-gate.ts";

// One process of several. It takes each step when its parent says so, so that they all take it together.

const [path, run, tool, args, repeat] = process.argv.slice(2);
const step = (report) =>
  new Promise((resolve) => {
    process.once("message", resolve);
    process.send(report);
  });

await step("loaded");
const keeper = await Gatekeeper.open();
const gate = await LocalGate.join(keeper, { run, policy: { path } });
await step("joined");
const admit = async () => (await gate.admit({ tool, args: JSON.parse(args) })).decision;
let decision = await admit();
if (repeat) process.send("busy");
while (repeat && decision.verdict === "allow") decision = await admit();
await keeper.close();
process.send(decision.violations[0]?.code ?? "allow", () => process.exit());
