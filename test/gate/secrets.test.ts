// Arguments are the usual way for a secret to reach the ledger, and test/contract/ has those. These are the others.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { madeUp } from "../engine/secrets/made-up.ts";
import { createGate } from "../support/gate.ts";

const TOKEN = madeUp("ghp_<36>");
const TOOLS = { "*": "allow", send: "ask", notes: { action: "allow", labels: ["private"] } };

const WAYS = {
  "a tool's name": ({ send }) => send(TOKEN),
  "a server's name": ({ send }) => send("send", {}, { server: TOKEN }),
  "a working folder": ({ send }) => send("send", {}, { cwd: `/${TOKEN}` }),
  context: ({ send }) => send("send", {}, { context: { page: `Your token is ${TOKEN}` } }),
  "arguments under a broken policy": ({ send, edit }) => edit("version: [") && send("read", { text: TOKEN }),
  "a call that could not be read": ({ gate }) => gate.refuse("read", `\`${TOKEN}\` is no JSON.`),
  "a conversation's name": ({ gate }) => gate.admit({ tool: "notes", args: {} }, { conversation: TOKEN }),
  "an operator's reason": ({ operator }) => operator.pause("main", `It leaked ${TOKEN}`),
  "a credential's label": ({ operator }) => operator.issueCredential({ role: "operator", label: TOKEN }),
  "a run's name": ({ join }) => join(TOKEN).then(Boolean, String),
  "the state of a server that asks for input": async ({ gate, decide, operator }) => {
    const call = { tool: "send", args: {} };
    await operator.approve((await decide("send")).request);
    gate.report(await gate.admit(call), "input_required", TOKEN);
    expect((await gate.admit(call, { continuation: TOKEN })).decision.verdict).toBe("allow");
  },
};

test.each(Object.entries(WAYS))("a secret in %s is not kept or told", async (_, act) => {
  const world = await createGate({ tools: TOOLS });
  const told = JSON.stringify((await act(world)) ?? "");
  const files = readdirSync(world.site.state, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const kept = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join();
  expect(kept).toContain('"name":"main"');
  expect((told + kept).includes(TOKEN.slice(4))).toBe(false);
});
