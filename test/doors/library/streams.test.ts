import { EventEmitter, on, once } from "node:events";
import { createReadStream, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { tool as chainTool } from "@langchain/core/tools";
import { IterableReadableStream } from "@langchain/core/utils/stream";
import { Agent, tool as agentsTool, run } from "@openai/agents";
import { generateText, stepCountIs, tool } from "ai";
import { createAgent } from "langchain";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import * as ai from "../../../src/doors/library/adapters/ai.ts";
import * as langchain from "../../../src/doors/library/adapters/langchain.ts";
import * as agents from "../../../src/doors/library/adapters/openai-agents.ts";
import { madeUp } from "../../engine/secrets/made-up.ts";
import { until } from "../../support/site.ts";
import { agentsModel, aiModel, langchainModel } from "./models.mjs";
import { failureOf, openSite } from "./support.ts";

const TOKEN = madeUp("ghp_<36>");
const MARKER = "[gatelatch:masked github-token]";
const HALVES = [`né ${TOKEN.slice(0, 20)}`, `${TOKEN.slice(20)} end`];

async function through(result, policy = undefined) {
  return (await openSite(policy)).gate.guard("note", () => result)();
}

async function all(stream) {
  const values = [];
  for await (const value of stream) values.push(value);
  return values;
}

async function* generate(values) {
  yield* values;
}

function webStream(values) {
  const steps = generate(values);
  const pull = async (controller) => {
    const { done, value } = await steps.next();
    if (done) controller.close();
    else controller.enqueue(value);
  };
  return new ReadableStream({ pull, cancel: () => steps.return() }, { highWaterMark: 0 });
}

class Cursor {
  #values;
  constructor(values) {
    this.#values = values;
  }
  [Symbol.asyncIterator]() {
    return generate(this.#values);
  }
  async toArray() {
    return [...this.#values];
  }
}

const KINDS = {
  "an async generator": [generate, Object],
  "an async iterable": [(values) => new Cursor(values), Cursor],
  "a frozen iterable": [(values) => Object.freeze({ [Symbol.asyncIterator]: () => generate(values) }), Object],
  "a web stream": [webStream, ReadableStream],
  "a Node stream": [(values) => Readable.from(values, { highWaterMark: 1 }), Readable],
};

describe.each(Object.entries(KINDS))("%s", (_, [make, kind]) => {
  test("keeps its kind and its values, less their secrets", async () => {
    const clean = { n: 1 };
    const stream = await through(make(["half", "whole", { log: TOKEN }, clean, TOKEN, TOKEN, "done", 7]));
    expect(stream).toBeInstanceOf(kind);
    const values = await all(stream);
    expect(values).toEqual(["half", "whole", { log: MARKER }, clean, MARKER, MARKER, "done", 7]);
    expect(values[3]).toBe(clean);
  });

  test("loses a secret that is split between texts, or between bytes", async () => {
    expect(await all(await through(make(HALVES)))).toEqual([`né ${MARKER}`, " end"]);
    const bytes = [...Buffer.from(HALVES.join(""))].map((byte) => Uint8Array.of(byte));
    expect(await text(await through(make(bytes)))).toMatch(/^né (?:ghp)?\[gatelatch:masked github-token\] end$/);
  });

  test("is masked inside plain data, unless the policy spares it", async () => {
    const policy = { tools: { note: { action: "allow", unmasked: ["raw"] } } };
    const raw = make([TOKEN]);
    const result = await through({ parts: [{ body: make([TOKEN]) }], raw }, policy);
    expect(await all(result.parts[0].body)).toEqual([MARKER]);
    expect(result.raw).toBe(raw);
    expect(await through(raw, { tools: { note: "allow" }, results: "off" }).then(all)).toEqual([TOKEN]);
  });

  test("fails as its source does, with the error masked", async () => {
    const values = function* () {
      yield "first";
      throw new RangeError(TOKEN);
    };
    expect(await failureOf(all(await through(make(values()))))).toMatchObject({ name: "RangeError", message: MARKER });
  });

  test("reads no further than it is asked to, and ends its source when it is left", async () => {
    const seen = { made: 0, ended: false };
    const values = function* () {
      try {
        for (;;) yield `src/file${seen.made++}.ts`;
      } finally {
        seen.ended = true;
      }
    };
    const stream = await through(make(values()));
    expect(seen.made).toBe(0);
    for await (const _ of stream) break;
    await until(() => seen.ended);
    expect(seen.made).toBeLessThanOrEqual(kind === Readable ? 5 : 1);
  });
});

test("what was held back comes before the end, an error or another kind of value", async () => {
  expect(await all(await through(generate(["ghp_ab", { n: 1 }, " ghp_cd"])))).toEqual(["ghp_ab", { n: 1 }, " ghp_cd"]);
  const steps = await through(
    (async function* () {
      yield "ghp_ab";
      throw new Error("late");
    })(),
  );
  expect((await steps.next()).value).toBe("ghp_ab");
  await expect(steps.next()).rejects.toThrow("late");
});

test("an iterable's other methods work, and what they give is masked", async () => {
  expect(await (await through(new Cursor([TOKEN]))).toArray()).toEqual([MARKER]);
  expect([...(await through([TOKEN, "a"].values()))]).toEqual([MARKER, "a"]);
});

test("reads that overlap are answered in order, and one that waits does not hold up the end", async () => {
  const source = new EventEmitter();
  const events = await through(on(source, "line"));
  const waiting = events.next();
  await events.return();
  expect([(await waiting).done, source.listenerCount("line")]).toEqual([true, 0]);
  const steps = (await through(new Cursor([...HALVES, "!"])))[Symbol.asyncIterator]();
  const read = await Promise.all([steps.next(), steps.next(), steps.next()]);
  expect(read.map(({ value }) => value)).toEqual([`né ${MARKER}`, " end", "!"]);
});

test("a binary stream keeps every byte, as does text in another encoding", async () => {
  const archive = Buffer.concat([Buffer.from(".env\0\0\0"), Buffer.from(` ${TOKEN}\n`)]);
  expect(await buffer(await through(Readable.from([archive.subarray(0, 6), archive.subarray(6)])))).toEqual(archive);
  const latin = (middle) => Buffer.from(`caf\xe9 ${middle} \xff`, "latin1");
  expect(await buffer(await through(Readable.from([latin(TOKEN)])))).toEqual(latin(MARKER));
});

describe("a Node stream", () => {
  test("of a file keeps its encoding and members, and its failure to open is its own error", async () => {
    const { gate, root } = await openSite();
    const path = join(root, "log");
    const open = gate.guard("note", ({ encoding }) => createReadStream(path, { encoding, highWaterMark: 16 }));
    expect((await once(await open(), "error"))[0].code).toBe("ENOENT");
    writeFileSync(path, HALVES.join(""));
    const stream = await open({ encoding: "utf8" });
    expect([stream.path, (await all(stream)).join("")]).toEqual([path, `né ${MARKER} end`]);
    expect((await all(await open({ encoding: "hex" }))).join("")).toMatch(/^6ec3a920/);
  });

  test("whose failure the tool handles does not crash a caller that ignores it", async () => {
    const source = new PassThrough().on("error", () => {});
    const { log } = await through({ log: source });
    source.destroy(new Error("gone"));
    await until(() => log.closed);
    expect(log.errored.message).toBe("gone");
  });

  test("gives what it held back before it fails", async () => {
    const source = new PassThrough();
    const stream = await through(source);
    const seen = [];
    stream.on("data", (chunk) => seen.push(String(chunk)));
    source.write("last ghp_ab");
    await until(() => source.readableLength === 0);
    source.destroy(new Error("gone"));
    expect([(await once(stream, "error"))[0].message, seen]).toEqual(["gone", ["last ghp_ab"]]);
  });

  test("can still be written to, and closes with its source", async () => {
    const echo = await through(new PassThrough());
    echo.write(HALVES[0]);
    echo.end(HALVES[1]);
    expect(await text(echo)).toBe(`né ${MARKER} end`);
    const source = new PassThrough();
    const stream = (await through(source)).resume();
    source.destroy();
    await once(stream, "close");
    expect(stream.errored).toBe(null);
  });
});

describe("a reply from a server", () => {
  async function serve(answer) {
    const server = createServer((_, response) => answer(response)).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close().closeAllConnections());
    await once(server, "listening");
    return `http://127.0.0.1:${server.address().port}/`;
  }

  test("keeps its status, address and headers, less their secrets", async () => {
    const url = await serve((response) => {
      response.statusCode = 404;
      response
        .setHeader("x-token", TOKEN)
        .setHeader("x-id", "7")
        .end(JSON.stringify({ log: TOKEN }));
    });
    const reply = await through(await fetch(url));
    expect(reply).toBeInstanceOf(Response);
    const { status, ok, headers } = reply;
    expect([status, ok, reply.url]).toEqual([404, false, url]);
    expect(["x-token", "x-id", "content-length"].map((name) => headers.get(name))).toEqual([MARKER, "7", null]);
    expect([await reply.clone().json(), await reply.json()]).toEqual([{ log: MARKER }, { log: MARKER }]);
    const [message] = await once(get(url), "response");
    const stream = await through(message);
    expect(stream.headers).toMatchObject({ "x-token": MARKER, "x-id": "7" });
    expect(JSON.stringify([stream.headers, stream.headersDistinct, stream.rawHeaders])).not.toMatch(/content-length/i);
    expect([stream.statusCode, await text(stream)]).toEqual([404, JSON.stringify({ log: MARKER })]);
    expect((await through(new Response(null, { status: 204 }))).status).toBe(204);
  });

  test("arrives as it is sent, can be read into a buffer, and is hung up on when cancelled", async () => {
    let isClosed = false;
    const url = await serve((response) => response.on("close", () => (isClosed = true)).write(`data: ${TOKEN}\n\n`));
    const reader = (await through(await fetch(url))).body.getReader({ mode: "byob" });
    expect(Buffer.from((await reader.read(new Uint8Array(99))).value).toString()).toBe(`data: ${MARKER}\n\n`);
    const waiting = reader.read(new Uint8Array(9));
    await reader.cancel();
    expect((await waiting).done).toBe(true);
    await until(() => isClosed);
  });
});

describe("a model is not shown the secret", () => {
  const schema = z.object({});
  const LOOPS = {
    async ai(gate, execute) {
      const { model, prompts } = await aiModel([["note", {}]]);
      const tools = ai.guardTools(gate, { note: tool({ inputSchema: schema, execute }) });
      await generateText({ model, tools, prompt: "go", stopWhen: stepCountIs(9) });
      return prompts[1];
    },
    async agents(gate, execute) {
      const { model, prompts } = await agentsModel([["note", {}]]);
      const note = agentsTool({ name: "note", description: "", parameters: schema, execute });
      await run(new Agent({ name: "clerk", model, tools: agents.guardTools(gate, [note]) }), "go");
      return prompts[1];
    },
    async langchain(gate, execute) {
      const { model, prompts } = await langchainModel([["note", {}]]);
      const tools = langchain.guardTools(gate, [chainTool(execute, { name: "note", schema })]);
      await createAgent({ model, tools }).invoke({ messages: "go" });
      return prompts[1];
    },
  };
  const returning = function* () {
    yield "working";
    return TOKEN;
  };
  const filled = () => {
    const stream = new Readable({ objectMode: true, read() {} });
    stream.push(TOKEN);
    return stream;
  };

  test.each([
    ["ai", "a web stream", () => webStream(HALVES), " end"],
    ["ai", "a Node stream", () => Readable.from([TOKEN]), MARKER],
    ["agents", "a stream's buffer", filled, "_readableState"],
    ["langchain", "a generator", returning, MARKER],
    ["langchain", "a bare iterator", () => ({ next: async () => ({ done: true, value: TOKEN }) }), MARKER],
  ])("by %s, from %s", async (loop, _, execute, shown) => {
    const prompt = await LOOPS[loop]((await openSite()).gate, execute);
    expect(prompt).toContain(shown);
    expect(prompt).not.toContain(TOKEN.slice(20));
  });

  test("nor is a listener to LangChain's events", async () => {
    const note = chainTool(() => IterableReadableStream.fromAsyncGenerator(generate(HALVES)), { name: "note", schema });
    const [guarded] = langchain.guardTools((await openSite()).gate, [note]);
    const events = [];
    await guarded.invoke({}, { callbacks: [{ awaitHandlers: true, handleToolEvent: (event) => events.push(event) }] });
    expect(events).toEqual([`né ${MARKER}`, " end"]);
  });
});
