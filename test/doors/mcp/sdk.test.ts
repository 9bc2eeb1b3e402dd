import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, test } from "vitest";
import { madeUp } from "../../engine/secrets/made-up.ts";
import { decisionOf, proxyArgs, refusalOf, startProxy } from "../../support/mcp.ts";
import { sdkClient } from "../../support/sdk-clients.ts";
import { createSite, jsonLines, until } from "../../support/site.ts";

const official = (name, ...args) => [
  process.execPath,
  createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`),
  ...args,
];
const connect = (style, site, command, options) =>
  sdkClient(style, { command: process.execPath, args: proxyArgs(site, command), env: site.env }, options);
const namesOf = async (client) => (await client.listTools()).tools.map(({ name }) => name).sort();

// These two servers speak only the legacy style, to which `auto` falls back.
describe.each(["1.x", "2.x legacy", "2.x auto"])("client %s", (style) => {
  test("reads, writes when approved, and is killed, with server-filesystem", async () => {
    const tools = { read_text_file: { action: "allow", readonly: true }, write_file: "ask" };
    const site = createSite({ tools });
    const [notes, report] = ["notes.txt", "report.txt"].map((name) => join(site.workspace, name));
    writeFileSync(notes, "ñ日🙂");
    const server = official("filesystem", site.workspace);
    const client = await connect(style, site, server);
    const call = (name, args) => client.callTool({ name, arguments: args });

    expect(await namesOf(client)).toEqual(["read_text_file", "write_file"]);
    expect((await call("read_text_file", { path: notes })).content[0].text).toBe("ñ日🙂");
    expect(refusalOf(await call("move_file", { source: notes, destination: report }))).toEqual(["purpose_exceeded"]);

    const approved = call("write_file", { path: report, content: "approved" });
    const { id } = await site.nextRequest();
    expect(existsSync(report)).toBe(false);
    await site.ok("approve", id);
    expect((await approved).isError).toBeFalsy();

    const held = call("write_file", { path: report, content: "too late" });
    await site.nextRequest();
    await site.ok("kill", "agent");
    expect(refusalOf(await held)).toContain("killed");
    const again = await connect(style, site, server);
    expect(refusalOf(await again.callTool({ name: "read_text_file", arguments: { path: notes } }))).toEqual(["killed"]);
    expect(readFileSync(report, "utf8")).toBe("approved");
  });

  test("gets progress, questions, resources and prompts from server-everything, until it is killed", async () => {
    const site = createSite({ tools: { "trigger-long-*": "allow", "trigger-elicitation-request": "allow" } });
    const elicit = style === "1.x" ? ElicitRequestSchema : "elicitation/create";
    const client = await connect(style, site, official("everything", "stdio"), {
      capabilities: { elicitation: { form: {} } },
      prepare: (client) => client.setRequestHandler(elicit, () => ({ action: "accept", content: { name: "Zoë" } })),
    });
    await until(async () => (await namesOf(client)).length === 2);
    const answered = await client.callTool({ name: "trigger-elicitation-request", arguments: {} });
    expect(JSON.stringify(answered.content)).toContain("Zoë");
    const [{ uri }] = (await client.listResources()).resources;
    expect((await client.readResource({ uri })).contents).toHaveLength(1);
    expect((await client.getPrompt({ name: "simple-prompt" })).messages).toHaveLength(1);

    const progress = [];
    const options = { onprogress: (step) => progress.push(step.progress) };
    const slow = { name: "trigger-long-running-operation", arguments: { duration: 50, steps: 1000 } };
    const running = style === "1.x" ? client.callTool(slow, undefined, options) : client.callTool(slow, options);
    await until(() => progress.length >= 2);
    await site.ok("kill", "agent");
    expect([progress.slice(0, 2), refusalOf(await running)]).toEqual([[1, 2], ["killed"]]);
    await expect(client.readResource({ uri })).rejects.toThrow("killed");
  });
});

test("a client that asked for a task is told why it was refused", async () => {
  const site = createSite({ default: "ask", approvals: { wait: "0s" } });
  const client = await connect("1.x", site, official("everything", "stdio"));
  const call = { name: "simulate-research-query", arguments: { topic: "latches" } };
  const start = () => client.experimental.tasks.callToolStream(call, undefined, { task: { ttl: 60_000 } });
  const events = [];
  for await (const event of start()) events.push(event);
  expect(refusalOf(events.at(-1))).toEqual(["needs_human"]);
  expect((await client.experimental.tasks.listTasks()).tasks).toEqual([]);

  await site.ok("approve", decisionOf(events.at(-1)).request);
  const { task } = (await start().next()).value;
  expect((await client.experimental.tasks.listTasks()).tasks).toMatchObject([{ taskId: task.taskId }]);
  await site.ok("kill", "agent");
});

describe("with an SDK 2.x server", () => {
  const pay = { action: "ask", spend: { daily: "args.amount" } };
  const policy = { tools: { pay, note: "ask" }, budgets: { daily: { limit: 150, per: "day" } } };
  function askingServer(site) {
    const file = join(site.root, "payments");
    writeFileSync(file, "");
    const command = [process.execPath, join(import.meta.dirname, "asking-server.mjs"), file];
    return { command, effects: () => jsonLines(readFileSync(file, "utf8")) };
  }

  test.each(["2.x modern", "2.x auto"])("client %s continues a call with one ask and one charge", async (style) => {
    const site = createSite(policy);
    const server = askingServer(site);
    let changes = 0;
    const client = await connect(style, site, server.command, {
      capabilities: { elicitation: { form: {} } },
      listChanged: { tools: { onChanged: () => changes++ } },
      prepare: (client) => client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} })),
    });
    expect(await namesOf(client)).toEqual(["note", "pay"]);
    const paying = client.callTool({ name: "pay", arguments: { amount: 100 } });
    await site.ok("approve", (await site.nextRequest()).id);
    expect((await paying).content[0].text).toBe("done");
    const [first, second] = await site.rows("log", "--verdict", "allow");
    expect([first.spent, second.spent, second.continues]).toEqual([{ daily: "100" }, undefined, first.seq]);

    site.setPolicy({ ...policy, tools: { note: "ask" } });
    await until(() => changes > 0);
    expect(await namesOf(client)).toEqual(["note"]);

    const note = { name: "note", arguments: { amount: 1 } };
    const held = client.callTool(note);
    await site.nextRequest();
    await site.ok("kill", "agent");
    expect(refusalOf(await held)).toContain("killed");
    const again = await connect(style, site, server.command);
    expect(await namesOf(again)).toEqual([]);
    expect(refusalOf(await again.callTool(note))).toContain("killed");
    expect(server.effects()).toEqual([100]);
  });

  test("a continuation that is invented, altered, newly denied or replayed does not pass", async () => {
    const lenient = { tools: { pay: "ask" }, approvals: { wait: "0s" } };
    const site = createSite(lenient);
    const server = askingServer(site);
    const client = startProxy(site, { server });
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
    };
    const send = (more) => client.request("tools/call", { name: "pay", arguments: { amount: 100 }, _meta, ...more });
    const accept = { action: "accept", content: {} };
    const retry = { requestState: "state-1", inputResponses: { confirm: accept } };

    const invented = await send(retry);
    expect(refusalOf(invented)).toEqual(["needs_human"]);
    await site.ok("approve", decisionOf(invented).request);
    expect((await send({})).result.resultType).toBe("input_required");

    for (const altered of [
      { ...retry, requestState: "state-2" },
      { ...retry, inputResponses: { confirm: accept, other: accept } },
      { ...retry, arguments: { amount: 9999 } },
      {},
    ]) {
      expect(refusalOf(await send(altered))).toEqual(["needs_human"]);
    }
    site.setPolicy({ tools: { pay: { action: "ask", rules: [{ when: "args.amount > 50", action: "deny" }] } } });
    expect(refusalOf(await send(retry))).toContain("rule_denied");
    expect(server.effects()).toEqual([]);

    site.setPolicy(lenient);
    expect((await Promise.all([send(retry), send(retry)])).map(refusalOf)).toEqual([[], ["needs_human"]]);
    expect(refusalOf(await send(retry))).toEqual(["needs_human"]);
    expect(server.effects()).toEqual([100]);
  });
});

test("a relative path is also judged from the client's roots, where server-filesystem starts it", async () => {
  const site = createSite({
    tools: { write_file: "allow", list_allowed_directories: "allow" },
    paths: { write: ["."], base: "." },
  });
  const roots = [{ uri: pathToFileURL(site.env.HOME).href }];
  const client = await connect("1.x", site, official("filesystem", site.workspace), {
    capabilities: { roots: {} },
    prepare: (each) => each.setRequestHandler(ListRootsRequestSchema, () => ({ roots })),
  });
  const folders = async () => (await client.callTool({ name: "list_allowed_directories" })).content[0].text;
  await until(async () => (await folders()).includes(site.env.HOME));

  const result = await client.callTool({ name: "write_file", arguments: { path: "note.txt", content: "x" } });
  expect(existsSync(join(site.env.HOME, "note.txt"))).toBe(false);
  expect(refusalOf(result)).toEqual(["path_outside_workspace"]);
});

test("a secret that server-filesystem reads is masked, as text and as a blob, and is not written over", async () => {
  const site = createSite({ tools: { "read_*": { action: "allow", readonly: true }, write_file: "allow" } });
  const path = join(site.workspace, "deploy.conf");
  const holding = (token) => `région = eu\r\ntoken = ${token}\r\n`;
  const [real, masked] = [madeUp("ghp_<36>"), "[gatelatch:masked github-token]"].map(holding);
  writeFileSync(path, real);
  const client = await connect("1.x", site, official("filesystem", site.workspace));
  const call = (name, args) => client.callTool({ name, arguments: { path, ...args } });
  await client.listTools();

  expect((await call("read_text_file")).structuredContent).toEqual({ content: masked });
  const { content, structuredContent } = await call("read_media_file");
  expect([Buffer.from(content[0].resource.blob, "base64").toString(), structuredContent]).toEqual([
    masked,
    { content },
  ]);
  await call("write_file", { content: masked });
  expect(readFileSync(path, "utf8")).toBe(real);
});
