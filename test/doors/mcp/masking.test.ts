import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readServerMessage } from "../../../src/doors/mcp/server-message.ts";
import { madeUp } from "../../engine/secrets/made-up.ts";
import { callLine, proxyArgs, refusalOf } from "../../support/mcp.ts";
import { createSite } from "../../support/site.ts";
import { reply, scripted } from "./scripted.ts";

const TOKEN = madeUp("ghp_<36>");
const MASK = "[gatelatch:masked github-token]";
const POLICY = { pins: "off", tools: { "*": "allow", mint: { action: "allow", unmasked: ["token", "result"] } } };
const base64 = (text, encoding = "utf8") => Buffer.from(text, encoding).toString("base64");
const text = (words) => ({ type: "text", text: words });

/** The lines that reach the client when a call of `tool` is answered with these. */
function relayed(lines, { policy = POLICY, tool = "read" } = {}) {
  const site = createSite(policy);
  const { command } = scripted(site, { "tools/call": lines });
  const options = { env: site.env, input: callLine(1, tool), encoding: "utf8", maxBuffer: 1 << 26 };
  return spawnSync(process.execPath, proxyArgs(site, command), options).stdout.split("\n").slice(0, lines.length);
}

/** Each is a function of what stands where the secret does. */
function expectMasked(templates, options = undefined) {
  const lines = (secret) => templates.map((template) => template(secret).replaceAll("$ID", "1"));
  expect(relayed(lines(TOKEN), options)).toEqual(lines(MASK));
}

const message = (method, params, id = undefined) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const blob = (bytes) => ({
  type: "resource",
  resource: { uri: "a:b", mimeType: "application/octet-stream", blob: bytes },
});

describe("a secret is masked, and no other byte changes,", () => {
  test("wherever the model could read it", () => {
    expectMasked([
      (s) => message("notifications/progress", { progressToken: 1, progress: 1, message: `using ${s}` }),
      (s) => message("notifications/message", { level: "info", data: { sent: [s] } }),
      (s) => message("sampling/createMessage", { messages: [{ role: "user", content: text(s) }] }, 9),
      (s) => reply({ content: [text(s)] }),
      (s) => reply({ contents: [{ uri: "a:b", text: s }, blob(base64(`ñ ${s}\n`)).resource] }),
      (s) => reply({ messages: [{ content: blob(base64(`\ufeffñ ${s}`, "utf16le")) }] }),
      (s) => reply({ content: [blob(base64(`ñ ${s}`, "latin1"))], structuredContent: { files: [blob(base64(s))] } }),
      (s) => reply({ status: "completed", result: { content: [text(`${"long ".repeat(200_000)}${s}`)] } }),
      (s) => reply({ structuredContent: { id: s, taskId: s, nextCursor: s, result: { requestState: s } } }),
      (s) => `{"jsonrpc":"2.0","id":$ID,"error":{"code":1,"message":"${s}","data":{"sent":"${s}"}}}`,
      (s) => `{ "result" : {"n":1.0e2, "big":12345678901234567890, "s":"\\u00f1\\/ ${s}\\n"}, "id":$ID }\r`,
    ]);
  });

  test("but not where the client must hand it back, nor in an image", () => {
    const image = { type: "image", mimeType: "image/png", data: `${"A".repeat(256)}/${TOKEN}` };
    expectMasked([
      (s) => message("elicitation/create", { message: s, _meta: { progressToken: TOKEN } }, TOKEN),
      (s) => reply({ resources: [{ name: s }], nextCursor: TOKEN }),
      (s) => reply({ task: { taskId: TOKEN, statusMessage: s }, tasks: [{ taskId: TOKEN }] }),
      (s) =>
        reply({ resultType: "input_required", requestState: TOKEN, inputRequests: { a: { params: { message: s } } } }),
      (s) => reply({ content: [image, blob(base64(`\0 ${TOKEN}`)), text(s)] }),
    ]);
  });

  test("in data that calls itself an image, and is too short to be one", () => {
    expectMasked([(s) => reply({ content: [], structuredContent: { type: "image", data: s } })]);
  });

  test("in lines that readers would disagree on", () => {
    expectMasked([
      (s) => `Starting with ${s}`,
      (s) => `A lone " and then ${s}`,
      (s) => `{"id":$ID,"result":{"score":NaN,"content":${JSON.stringify([text(s), blob(base64(s))])}}}`,
      (s) => `{"id":$ID,"result":{"content":[{"type":"text","text":"${s}","text":"nothing"}]}}`,
      (s) => `{"id":$ID,"result":{"text":"${s}"},"result":{}}`,
      (s) => `{"id":$ID,"result":{"contents":[{"\\u0062lob":"${base64(s)}","blob":""}]}}`,
      (s) => `[${reply({ content: [text(s)] })}]`,
      (s) => `{"id":$ID,"result":{"content":[{"type":"text","text":"${"cut off ".repeat(200)}${s}`,
    ]);
  });
});

describe("exemptions", () => {
  const fields = (s) => ({ structuredContent: { token: TOKEN, other: s } });

  test("cover the named fields of that tool's result alone", () => {
    expectMasked(
      [
        (s) => message("notifications/message", { data: { token: s } }),
        (s) => reply({ ...fields(s), content: [text(s)] }),
      ],
      { tool: "mint" },
    );
    expectMasked([(s) => `{"id":2,"result":{"token":"${s}"},"id":$ID}`], { tool: "mint" });
  });

  test("follow a call into its task, and the mask cannot be sent back", async () => {
    const server = scripted(createSite(POLICY), {
      "tools/call mint": [reply({ task: { taskId: "minting" } })],
      "tasks/result": [reply(fields(TOKEN))],
    });
    const client = server.connect();
    await client.call("mint");
    expect((await client.request("tasks/result", { taskId: "minting" })).result).toEqual(fields(MASK));
    const { structuredContent } = (await client.request("tasks/result", { taskId: "another" })).result;
    expect(structuredContent).toEqual({ token: MASK, other: MASK });
    expect(refusalOf(await client.call("save", structuredContent))).toContain("argument_invalid");
    expect(server.ran()).toEqual(["mint"]);
  });

  test("cover everything under `results: off`", () => {
    const lines = [message("notifications/message", { data: TOKEN }), reply(fields(TOKEN)).replace("$ID", "1")];
    expect(relayed(lines, { policy: { ...POLICY, results: "off" } })).toEqual(lines);
  });
});

test("a reply's id and outcome are read as a whole parse would read them", () => {
  const tricky = fc.array(fc.constantFrom('"', "\\", '"text":"', "text", '","id":5,"', "}", "x".repeat(600)));
  const words = tricky.map((parts) => parts.join(""));
  const members = fc.dictionary(fc.oneof(words, fc.constant("text")), words);
  fc.assert(
    fc.property(members, members, words, fc.boolean(), (before, inside, id, isError) => {
      const usual = { content: [text(JSON.stringify(inside))], isError };
      for (const sent of [
        { ...before, result: { content: [inside], isError }, id },
        { jsonrpc: "2.0", id, result: usual },
        { result: usual, jsonrpc: "2.0", id },
      ]) {
        const { key, result } = readServerMessage(Buffer.from(`${JSON.stringify(sent)}\n`));
        expect([key, result.isError === true]).toEqual([`"${id}`, isError]);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
