import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseJson } from "../../src/base/json/parse.ts";
import { madeUp } from "../engine/secrets/made-up.ts";
import { createGate, openDatabase } from "../support/gate.ts";
import { CLI, until } from "../support/site.ts";

const POLICY = { tools: { read: "allow", send: "ask" } };

test("pending shows every argument, the asking one first, and nothing that a terminal would obey", async () => {
  const { site, decide } = await createGate({
    tools: { mail: { action: "allow", rules: [{ when: 'args.to != "me"', action: "ask" }] } },
  });
  const args = {
    body: `${"long ".repeat(2000)}end\n  args.to: "me"`,
    "k\x1b[2J": "\x9b\u202e\u200b\r\u{e0041}",
    id: parseJson("12345678901234567891"),
    to: "all",
  };
  const { request } = await decide("mail", args);
  const [text, json] = await Promise.all([site.ok("pending"), site.ok("pending", "--json")]);
  const [log, incident] = await Promise.all([site.ok("log"), site.ok("incident", "main")]);
  for (const output of [text, json, log, incident]) expect(output).toMatch(/^[\n -~…]+$/);
  expect(text.split("\n").slice(2, -2)).toEqual([
    '  args.to: "all"',
    "  args.body: 2 lines",
    `    | ${"long ".repeat(2000)}end`,
    '    |   args.to: "me"',
    '  args["k\\u001b[2J"]: "\\u{9b}\\u{202e}\\u{200b}\\r\\u{e0041}"',
    "  args.id: 12345678901234567891",
  ]);
  expect(parseJson(json)).toMatchObject({ id: request, run: "main", tool: "mail", args });
});

test("each command has its effect on a running gate", async () => {
  const { site, send, decide, join } = await createGate(POLICY);
  const { request } = await decide("send");
  await site.ok("approve", request, "--for", "15m");
  expect(await site.ok("status")).toMatch(`grant ${request}: send`);
  for (const [command, tool, result] of [
    ["pause main", "read", "paused"],
    ["resume main", "send", "allow"],
    [`revoke ${request}`, "send", "needs_human"],
    ["pause --all", "read", "paused"],
    ["resume --all", "read", "allow"],
    ["clip main read", "read", "purpose_exceeded"],
    ["kill main", "read", "killed purpose_exceeded"],
    ["restart main", "read", "killed purpose_exceeded"],
  ]) {
    await site.ok(...command.split(" "));
    expect(await send(tool)).toBe(result);
  }
  expect(await (await join("main")).send("read")).toBe("allow");
});

test("a refusal exits with 1, and bad usage with 2", async () => {
  const { site } = await createGate(POLICY);
  const cases = {
    "kill typo": 1,
    "approve 123": 1,
    "restart main": 1,
    pause: 2,
    "pause main --all": 2,
    "approve 1 --for 15": 2,
    "log --since soon": 2,
    "verify --checkpoint gatelatch.yaml": 2,
  };
  const results = await Promise.all(Object.keys(cases).map((command) => site.run(command.split(" "))));
  expect(results.map(({ code }) => code)).toEqual(Object.values(cases));
  const oneMessage = expect.stringMatching(/^.+\n(?:Usage: .+\nSee .+\n)?$/);
  for (const { stdout, stderr } of results) expect([stdout, stderr]).toEqual(["", oneMessage]);
});

test("a checkpoint file shows a cut tail, and is never overwritten", async () => {
  const { site, send } = await createGate(POLICY);
  await send("read");
  await site.ok("checkpoint", "--out", "saved.json");
  expect((await site.run(["incident", "main", "--out", "saved.json"])).stderr).toMatch("exists");
  openDatabase(site.state).exec("DELETE FROM records WHERE seq = 2");
  expect(await site.run(["verify", "--checkpoint", "saved.json"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/main #2: The chain was cut/),
  });
});

test("log --follow prints records as they are made", async () => {
  const { site, send } = await createGate(POLICY);
  const child = spawn(process.execPath, [CLI, "log", "--follow", "--tool", "read"], { env: site.env });
  onTestFinished(() => void child.kill());
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  for (const n of [1, 2]) {
    await send("read", { n });
    await until(() => output.includes(`read {"n":${n}}`));
  }
  expect(output.trim().split("\n")).toHaveLength(2);
});

test.each(["deny", "ask", "off"])(
  "under `secrets: %s`, no secret reaches a decision, the output or the state",
  async (secrets) => {
    const token = madeUp("ghp_<36>");
    const password = "plain-words-here";
    const rules = [{ when: `has(args.n) && args.n != "${token}"`, action: "ask" }];
    const {
      site,
      gate,
      decide,
      operator,
      edit,
      join: joinRun,
    } = await createGate({
      secrets,
      default: "ask",
      tools: {
        rule: { action: "allow", rules },
        typed: { action: "allow", args: { mode: { enum: ["a"] }, pin: "secret" } },
      },
      paths: { read: ["."] },
    });
    const decisions = await Promise.all([
      decide("send", { text: token, [token]: { [token]: 1 }, password }),
      decide("send", { early: `${"x ".repeat(118)}${token} ${"y ".repeat(900)}`, late: `${"x ".repeat(502)}${token}` }),
      decide(token, {}, { server: token, cwd: `/${"x/".repeat(118)}${token}/${"y/".repeat(900)}`, context: { token } }),
      decide(`${"x ".repeat(985)}${token}`),
      decide("send", { path: `/elsewhere/${token}`, url: `http://${token}.example.com/${token}` }),
      decide("send", { path: `/elsewhere/${"x/".repeat(25)}${token}/${"y/".repeat(200)}` }),
      decide("send", { path: "notes.txt" }, { cwd: `/elsewhere/${token}` }),
      decide("typed", { mode: token, [token]: 1, pin: password }),
      decide("rule", { n: "1" }),
      gate.refuse(token, token),
      (
        await joinRun("child", {
          parent: "main",
          policy: { tools: { typed: { action: "allow", args: { pin: { enum: ["a"] } } } } },
        })
      ).decide("typed", { pin: password }),
      joinRun(token).catch(({ message }) => message),
    ]);
    await operator.reject(decisions[8].request, `not ${token}`);
    const commands = [
      ["pending"],
      ["log", "--json"],
      ["clip", "main", token],
      ["kill", token],
      ["pause", "main", "--reason", token],
    ];
    const outputs = await Promise.all(commands.map((command) => site.run(command)));
    edit(`version: 1\nmode: ${token}`);
    decisions.push(await decide("typed", { pin: password }));

    const files = fs.readdirSync(site.state, { recursive: true }).map((name) => join(site.state, name));
    const stored = files.filter((path) => fs.statSync(path).isFile()).map((path) => fs.readFileSync(path, "latin1"));
    const pieces = [token.slice(4, 12), token.slice(-8), password].map((piece) => `.{0,90}${piece}.{0,30}`).join("|");
    expect(stored.join()).toMatch("[gatelatch:masked");
    expect([JSON.stringify([decisions, outputs]), ...stored].join("\n").match(new RegExp(pieces, "gi"))).toBeNull();
  },
);

test("a grant of no time or of too long is refused, and the request still waits", async () => {
  const { site, decide, operator } = await createGate(POLICY);
  const { request } = await decide("send");
  const endless = await site.run(["approve", request, "--for", "999999999d"]);
  expect(endless).toMatchObject({ code: 2, stderr: expect.stringContaining("3650d at most") });
  for (const duration of [0, -1, Number.NaN, "15m"]) {
    await expect(operator.approve(request, { duration })).rejects.toMatchObject({ code: "bad_usage" });
  }
  expect(await site.ok("pending")).toContain(request);
});

test("a day that its month lacks prunes nothing", async () => {
  const { site, send } = await createGate(POLICY);
  await send("read");
  const pruned = await site.run(["prune", "--before", "2999-02-31"]);
  expect(pruned).toMatchObject({ code: 2, stderr: expect.stringContaining("no such day") });
  expect(await site.ok("log")).toContain("read");
});
