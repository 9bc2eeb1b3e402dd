import { expect, test } from "vitest";
import { OutcomeIndex } from "../../../src/gate/records/outcome-index.ts";
import { labelsHeld } from "../../../src/ledger/labels-held.ts";
import { createGate } from "../../support/gate.ts";

const tools = { notes: { action: "allow", labels: ["private"] }, issue: { action: "allow", labels: ["untrusted"] } };

test("a run holds its family's labels and those of its latest named conversations, until it is restarted", async () => {
  const { gate, join, keeper, operator, pass } = await createGate({ tools });
  const held = async () => {
    const names = new Map((await operator.status()).map(({ id, run }) => [id, run]));
    return (await keeper.ledger.read(labelsHeld)).map(({ run, conversations, older }) => [
      names.get(run),
      conversations.map((calls) => calls.map(({ gist }) => gist).join()),
      older,
    ]);
  };
  const service = await join("service");
  await join("child", { parent: "main" });
  await gate.admit({ tool: "notes", args: { name: "pay" } });
  for (const conversation of "abcd")
    await service.gate.admit({ tool: "issue", args: { conversation } }, { conversation });
  const family = [
    ["main", ["pay"], 0],
    ["child", ["pay"], 0],
  ];
  expect(await held()).toEqual([family[0], ["service", ["b", "c", "d"], 1], family[1]]);

  pass(1);
  await operator.kill("service");
  await operator.restart("service");
  expect(await held()).toEqual(family);
});

test("outcomes are found behind and ahead of what has been read, and a task's end outranks its start", async () => {
  const { gate, keeper, operator } = await createGate({ tools });
  const admit = () => gate.admit({ tool: "notes", args: {} });
  const report = (admission, outcome) => {
    gate.report(admission, outcome);
    return keeper.outcomes.flush();
  };
  const task = await admit();
  await report(task, "task");
  const running = await admit();
  await report(task, "ok");
  const calls = [];
  for await (const page of operator.log({ verdict: "allow" }))
    calls.push(...page.map(({ position, record: { chain, seq } }) => ({ position, chain, seq })));

  const index = new OutcomeIndex(keeper.ledger);
  expect(await index.of(calls.slice(1))).toEqual([null]);
  await report(running, "lost");
  expect(await index.of(calls)).toEqual(["ok", "lost"]);
});
