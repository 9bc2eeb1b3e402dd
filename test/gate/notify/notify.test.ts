import { createHmac, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openGate } from "../../../src/doors/library/index.ts";
import { connectOperator } from "../../../src/gate/connect.ts";
import { createGate, MINUTE, SECOND } from "../../support/gate.ts";
import { decisionOf, lineClient, proxyArgs, refusalOf, startProxy } from "../../support/mcp.ts";
import { dataOf } from "../../support/policy.ts";
import { createSidecar } from "../../support/sidecar.ts";
import { createSite, until } from "../../support/site.ts";
import { ASKING, FROM_ENV, recorder, startReceiver } from "./support.ts";

const SECRET = `whsec_${randomBytes(32).toString("base64")}`;

/** A gate in this process, and what it says on stderr. */
async function gateWith(notify, env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const errors = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => {
    vi.unstubAllEnvs();
    errors.mockRestore();
  });
  return { ...(await createGate({ ...ASKING, notify })), complaints: () => errors.mock.calls.join("\n") };
}

describe("a webhook", () => {
  test("hears once of each new request, signed as Standard Webhooks says", async () => {
    const receiver = await startReceiver();
    const webhook = { ...FROM_ENV.webhook, secret: { file: "signing.txt" } };
    const site = createSite({ ...ASKING, notify: { webhook } });
    writeFileSync(join(site.workspace, "signing.txt"), `\ufeff${SECRET}\r\n`);
    const client = startProxy(site, { env: receiver.env });
    const { request } = decisionOf(await client.call("write", { note: "Café" }));
    await client.call("write", { note: "Café" });
    await client.call("read");
    await client.call("drop_table");
    await client.close();
    const again = startProxy(site, { env: receiver.env });
    await again.call("write", { note: "Café" });
    await again.close();

    expect(receiver.posts).toHaveLength(1);
    const [{ text, headers, body }] = receiver.posts;
    const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`;
    const signature = createHmac("sha256", Buffer.from(SECRET.slice(6), "base64"))
      .update(signed)
      .digest("base64");
    expect(headers["webhook-signature"]).toBe(`v1,${signature}`);
    expect(headers["webhook-timestamp"]).toMatch(/^\d{10}$/);
    expect(body).toMatchObject({
      type: "request.opened",
      text: expect.stringContaining(`write in run agent (${request})\nCafé`),
      data: { count: 1, requests: [{ id: request, run: "agent", tool: "write", summary: "Café" }] },
    });
    expect(text).not.toMatch(/gatelatch approve|fingerprint|gltk_/);
  });

  test("hears from the library and the sidecar", async () => {
    const receiver = await startReceiver();
    const { site, agent, edit } = await createSidecar(ASKING);
    writeFileSync(join(site.workspace, "url.txt"), receiver.url);
    edit({ ...ASKING, notify: { webhook: { url: { file: "url.txt" } } } });
    const gate = await openGate({ policy: site.policy, run: "own", home: site.state });
    const first = await gate.admit({ tool: "write", args: {} });
    await gate.close();
    expect(receiver.ids()).toEqual([first.request]);
    const second = await agent.decide("write");
    await expect.poll(receiver.ids, { timeout: 15_000 }).toEqual([first.request, second.request]);
  });

  test("gets no secret, mention, link or way out of its code block", async () => {
    const receiver = await startReceiver();
    const { decide, edit } = await gateWith(FROM_ENV, receiver.env);
    edit({ ...ASKING, secrets: "ask", notify: FROM_ENV });
    await decide("write", { key: SECRET, note: "<!channel> @here ``` [a](https://example.com) &lt; \u202e" });
    const { text, body } = await until(() => receiver.posts[0]);
    expect(text).not.toContain(SECRET.slice(6, 30));
    expect(body.text).toContain("masked");
    expect(body.text).toContain("&lt;!channel&gt;");
    expect(body.text).toContain("&amp;lt; \\u{202e}");
    expect(body.text).not.toMatch(/[<>]|@here|:\/\/|example\.com/);
    expect(body.text.match(/```/g)).toHaveLength(2);
  });

  test.each([
    [503, 2, "it answered 503"],
    [429, 2, "it answered 429"],
    [404, 1, "it answered 404"],
    [307, 1, "redirects are not followed"],
  ])("that answers %i is tried %i times", async (status, tries, complaint) => {
    const receiver = await startReceiver((response) => response.writeHead(status, { location: "/other" }).end());
    const { send, complaints } = await gateWith(FROM_ENV, receiver.env);
    expect(await send("write")).toBe("needs_human");
    expect(await until(complaints)).toContain(complaint);
    expect(receiver.posts.map(({ path }) => path)).toEqual(Array(tries).fill("/private-path"));
    expect(new Set(receiver.posts.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
    expect(complaints()).not.toContain("private-path");
  });

  test("that drops the connection is tried again", async () => {
    const receiver = await startReceiver((response, earlier) => (earlier ? response.end() : response.destroy()));
    const { send, keeper, complaints } = await gateWith(FROM_ENV, receiver.env);
    await send("write");
    await until(() => receiver.posts.length === 2);
    await keeper.close();
    expect(complaints()).toBe("");
  });

  test("that hangs holds up neither the call nor, for long, the exit", async () => {
    const receiver = await startReceiver(() => {});
    const site = createSite({ ...ASKING, approvals: { wait: "1m" }, notify: FROM_ENV });
    const client = startProxy(site, { env: receiver.env });
    const reply = client.call("write");
    await site.ok("approve", await until(() => receiver.ids()[0]));
    expect(refusalOf(await reply)).toEqual([]);
    expect(await client.close()).toBe(0);
    expect(client.server.effects()).toHaveLength(1);
    expect(client.stderr).toMatch(/Could not notify the webhook: it (had not finished|did not answer)/);
  });

  test.each([
    [{ GATELATCH_WEBHOOK_URL: "" }, "`GATELATCH_WEBHOOK_URL` is not set"],
    [{ GATELATCH_WEBHOOK_URL: "private-path" }, "must hold one https:// URL"],
    [{ GATELATCH_WEBHOOK_SECRET: "" }, "`GATELATCH_WEBHOOK_SECRET` is not set"],
    [{ GATELATCH_WEBHOOK_SECRET: "hunter2" }, "24 or more random bytes"],
  ])("is sent nothing under %j", async (env, complaint) => {
    const receiver = await startReceiver();
    const webhook = { ...FROM_ENV.webhook, secret: { env: "GATELATCH_WEBHOOK_SECRET" } };
    const { send, complaints } = await gateWith(
      { webhook },
      { ...receiver.env, GATELATCH_WEBHOOK_SECRET: SECRET, ...env },
    );
    expect(await send("write")).toBe("needs_human");
    expect(await until(complaints)).toContain(complaint);
    expect(complaints()).not.toMatch(/hunter2|private-path/);
    expect(receiver.posts).toEqual([]);
  });

  test("may use plain HTTP only on loopback", async () => {
    const { webhookChannel } = await import("../../../src/gate/notify/webhook.ts");
    await gateWith({}, { GATELATCH_WEBHOOK_URL: "http://127.0.0.1.example.invalid/" });
    await expect(webhookChannel(FROM_ENV.webhook)).rejects.toThrow("Only loopback");
  });

  test("of a parent hears of a child's requests, once", async () => {
    const receiver = await startReceiver();
    const { join: joinRun, keeper } = await gateWith(FROM_ENV, receiver.env);
    const silent = await joinRun("silent", { parent: "main", policy: ASKING });
    const same = await joinRun("same", { parent: "main", policy: { ...ASKING, notify: FROM_ENV } });
    const ids = [(await silent.decide("write")).request, (await same.decide("write")).request];
    await keeper.close();
    expect(receiver.ids().sort()).toEqual(ids.sort());
  });
});

describe("a hook", () => {
  function fire(site, env, flags = []) {
    const payload = {
      hook_event_name: "PreToolUse",
      session_id: "s",
      cwd: site.workspace,
      tool_name: "mcp__crm__write",
    };
    const input = JSON.stringify({ ...payload, tool_input: {} });
    return site.run(["hook", "claude", "--policy", site.policy, ...flags], { input, env: { ...site.env, ...env } });
  }

  test("gets its notice out before it exits", async () => {
    const receiver = await startReceiver();
    const site = createSite({ default: "ask", approvals: { wait: "0s" }, notify: FROM_ENV });
    expect((await fire(site, receiver.env)).code).toBe(2);
    expect(receiver.ids()).toEqual([(await site.nextRequest()).id]);
  });

  test("still passes an approved call when a hanging webhook uses up the host's time", async () => {
    const receiver = await startReceiver(() => {});
    const site = createSite({ default: "ask", notify: FROM_ENV });
    const { operator, close } = await connectOperator(site.state);
    onTestFinished(close);
    const answer = fire(site, receiver.env, ["--timeout", "3500ms"]);
    await operator.approve(await until(() => receiver.ids()[0]));
    expect((await answer).code).toBe(0);
  });
});

describe("a flood", () => {
  test("from several gates becomes five notices and one batch", async () => {
    const receiver = await startReceiver();
    const gate = await gateWith(FROM_ENV, receiver.env);
    const keepers = [await gate.connect(), await gate.connect(), await gate.connect()];
    const runs = await Promise.all(keepers.map((via, index) => gate.join(`run${index}`, { via })));
    await Promise.all(Array.from({ length: 60 }, (_, index) => runs[index % 3].decide("write", { index })));
    const gathered = () => gate.keeper.ledger.read((view) => view.list("notices")[0]?.batch?.count);
    await until(async () => (await gathered()) === 55 && receiver.posts.length === 5);
    await Promise.all(keepers.map((keeper) => keeper.close()));
    expect(receiver.posts.map(({ body }) => body.data.count)).toEqual([1, 1, 1, 1, 1, 55]);
    expect(receiver.posts[5].body.text).toMatch(/55 more calls need approval.*and 50 more/s);
    expect(new Set(receiver.ids()).size).toBe(15);
  });

  test("has its batch sent when that is due, and ends after a minute", async () => {
    const receiver = await startReceiver();
    const gate = await gateWith(FROM_ENV, receiver.env);
    await Promise.all(Array.from({ length: 7 }, (_, index) => gate.decide("write", { index })));
    await until(() => receiver.posts.length === 5);
    gate.pass(10 * SECOND);
    await (await gate.join("late", { via: await gate.connect() })).decide("write");
    expect((await until(() => receiver.posts[5], 5000)).body.data.count).toBe(3);
    gate.pass(MINUTE);
    await gate.decide("write", { index: 8 });
    expect((await until(() => receiver.posts[6], 5000)).body.data.count).toBe(1);
  });
});

describe.skipIf(process.platform === "win32")("a command", () => {
  test("gets the notice on stdin, and no shell, credential or share of stdout", async () => {
    const site = createSite();
    const program = recorder(site, "tell");
    site.setPolicy(
      `version: 1\ndefault: ask\napprovals: { wait: 0s }\nnotify: { command: [../bin/tell, "$HOME;", 007] }`,
    );
    const client = startProxy(site, { env: { GATELATCH_WEBHOOK_SECRET: SECRET, OTHER: "kept" } });
    const { request } = decisionOf(await client.call("write"));
    await client.close();
    expect(program.runs()).toMatchObject([{ args: ["$HOME;", "007"], cwd: site.workspace, env: { OTHER: "kept" } }]);
    expect(JSON.parse(program.runs()[0].input).data.requests[0].id).toBe(request);
    expect(JSON.stringify(program.runs())).not.toContain(SECRET);
    expect(client.lines).toHaveLength(1);
  });

  test("that fails or is missing is reported", async () => {
    const { site, edit, send, complaints } = await gateWith({ command: ["./absent"] }, {});
    await send("write", { index: 1 });
    expect(await until(complaints)).toContain("Could not notify the command: `./absent` was not found");
    edit({
      ...ASKING,
      notify: { command: [recorder(site, "tell", 'console.error("no luck"); process.exit(3)').path] },
    });
    await send("write", { index: 2 });
    await until(() => complaints().includes("ended with code 3: no luck"));
  });
});

test("a server does not inherit the webhook's variables", async () => {
  const site = createSite();
  const server = [process.execPath, "-p", "JSON.stringify({ jsonrpc: '2.0', method: 'env', params: process.env })"];
  const env = { ...site.env, GATELATCH_WEBHOOK_TEAM: SECRET, OTHER: "kept" };
  const client = lineClient(process.execPath, proxyArgs(site, server), { env });
  const { params } = await until(() => client.messages[0]);
  expect([params.OTHER, params.GATELATCH_WEBHOOK_TEAM]).toEqual(["kept", undefined]);
});

test("no tool reads the webhook's files, or rewrites the command's code", async () => {
  const notify = { webhook: { url: { file: "url.txt" } }, command: ["node", "tell.mjs", ".", "~/more.py"] };
  const tools = { read: { action: "allow", readonly: true }, write: "allow" };
  const site = createSite({ tools, notify });
  const verdictOn = async (name, path) => {
    const { stdout } = await site.run(["check", "--json", "-"], {
      input: JSON.stringify({ name, arguments: { path } }),
    });
    return JSON.parse(stdout).violations[0]?.code ?? "allow";
  };
  const at = (name) => join(site.workspace, name);
  const calls = [
    ["read", at("url.txt")],
    ["write", at("tell.mjs")],
    ["write", join(site.env.HOME, "more.py")],
    ["read", at("tell.mjs")],
    ["write", at("other.mjs")],
  ];
  expect(await Promise.all(calls.map((call) => verdictOn(...call)))).toEqual([
    "path_denied",
    "gate_protected",
    "gate_protected",
    "allow",
    "allow",
  ]);
});

test.each([
  [{ webhook: "https://chat.example/hook" }, "Keep the URL out of the policy"],
  [{ webhook: { url: "https://chat.example/hook" } }, "Keep it out of the policy"],
  [{ webhook: { url: { env: "SLACK_URL" } } }, "starts with `GATELATCH_WEBHOOK_`"],
  [{ webhook: { url: {} } }, "exactly one of"],
  [{ webhook: { url: { env: "GATELATCH_WEBHOOK_URL", file: "a" } } }, "exactly one of"],
  [{ webhook: { url: { file: "*.txt" } } }, "cannot be a pattern"],
  [{ command: "./tell --loud" }, "No shell is used"],
  [{ command: [] }, "Name a program"],
  [{ desktop: "no" }, "`true` or `false`"],
])("a policy with %j is refused", (notify, advice) => expect(dataOf({ notify })).rejects.toThrow(advice));

test("an extending file's settings win one by one", async () => {
  const files = { "team/base.yaml": { notify: { desktop: true, command: ["./tell"] } } };
  const { notify } = await dataOf({ extends: ["team/base.yaml"], notify: { desktop: false } }, "/ws", files);
  expect(notify).toMatchObject({ desktop: false, command: { words: ["./tell"], folder: "/ws/team" } });
});
