import { tool as chainTool, StructuredTool } from "@langchain/core/tools";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { Agent, tool as agentsTool, run, toolNamespace, webSearchTool } from "@openai/agents";
import { convertToModelMessages, generateText, stepCountIs, streamText, ToolLoopAgent, tool } from "ai";
import { createAgent, createMiddleware, toolRetryMiddleware } from "langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { guardTools as guardAi } from "../../../src/doors/library/adapters/ai.ts";
import { guardTools as guardChain } from "../../../src/doors/library/adapters/langchain.ts";
import { guardTools as guardAgents } from "../../../src/doors/library/adapters/openai-agents.ts";
import { RefusedError } from "../../../src/doors/library/index.ts";
import { codesOf } from "../../support/site.ts";
import { agentsModel, aiModel, langchainModel } from "./models.mjs";
import { BILLING, endless, failureOf, openSite } from "./support.ts";

const NAMES = ["pay", "note", "wipe"];
const schema = z.object({ amount: z.number() });
const pay = (amount) => ["pay", { amount }];
const ASKED = { messages: [{ role: "user", content: "go" }] };

const aiTools = (gate, body) => {
  const execute = (args, { abortSignal }) => body(args, abortSignal);
  return guardAi(gate, Object.fromEntries(NAMES.map((name) => [name, tool({ inputSchema: schema, execute })])));
};
const agentsTools = (gate, body) => {
  const execute = (args, _context, { signal }) => body(args, signal);
  return guardAgents(
    gate,
    NAMES.map((name) => agentsTool({ name, description: name, parameters: schema, execute })),
  );
};
const chainTools = (gate, body) =>
  guardChain(
    gate,
    NAMES.map((name) => chainTool((args, { signal }) => body(args, signal), { name, schema })),
  );

const ai = (loop) => ({ scripted: aiModel, tools: aiTools, loop });
const agents = (loop) => ({
  scripted: agentsModel,
  tools: agentsTools,
  loop: (model, tools, signal) =>
    loop(new Agent({ name: "clerk", model, tools }), signal).catch((error) => Promise.reject(error.error ?? error)),
});
const chain = (loop) => ({ scripted: langchainModel, tools: chainTools, loop });
const lastWords = ({ messages }) => messages.at(-1).content;
const withMiddleware = (middleware) =>
  chain((model, tools, signal) => createAgent({ model, tools, middleware }).invoke(ASKED, { signal }).then(lastWords));

const LOOPS = {
  "AI SDK generateText": ai(async (model, tools, abortSignal) => {
    return (await generateText({ model, tools, abortSignal, prompt: "go", stopWhen: stepCountIs(9) })).text;
  }),
  "AI SDK streamText": ai(async (model, tools, abortSignal) => {
    let text = "";
    const { textStream } = streamText({ model, tools, abortSignal, prompt: "go", stopWhen: stepCountIs(9) });
    for await (const part of textStream) text += part;
    return text;
  }),
  "AI SDK streamText, awaited": ai(async (model, tools, abortSignal) => {
    return streamText({ model, tools, abortSignal, prompt: "go", stopWhen: stepCountIs(9) }).text;
  }),
  "AI SDK ToolLoopAgent": ai(async (model, tools, abortSignal) => {
    return (await new ToolLoopAgent({ model, tools }).generate({ prompt: "go", abortSignal })).text;
  }),
  "OpenAI Agents": agents(async (agent, signal) => (await run(agent, "go", { signal })).finalOutput),
  "OpenAI Agents, streamed": agents(async (agent, signal) => {
    const result = await run(agent, "go", { signal, stream: true });
    await result.completed;
    return result.cancelled || result.finalOutput;
  }),
  "LangChain createAgent": withMiddleware([]),
  "LangChain with middleware": withMiddleware([
    toolRetryMiddleware({ maxRetries: 0 }),
    createMiddleware({ name: "passing", wrapToolCall: (request, handler) => handler(request) }),
  ]),
  "LangChain, streamed": chain(async (model, tools, signal) => {
    let last = {};
    for await (last of await createAgent({ model, tools }).stream(ASKED, { signal, streamMode: "values" }));
    return lastWords(last);
  }),
  "LangGraph ToolNode": chain((llm, tools, signal) =>
    createReactAgent({ llm, tools }).invoke(ASKED, { signal }).then(lastWords),
  ),
};

describe.each(Object.entries(LOOPS))("%s", (_name, { scripted, tools, loop }) => {
  async function start(site, script, body = site.mark, signal = undefined) {
    const { model, prompts } = await scripted(script);
    return { prompts, ended: loop(model, tools(site.gate, body), signal) };
  }

  test("an allowed call runs, and refusals that can be retried reach the model as text", async () => {
    const site = await openSite();
    const { prompts, ended } = await start(site, [pay(5000), pay(500), pay(5)]);
    expect(await ended).toBe("finished");
    expect(site.marks()).toEqual([{ amount: 5 }]);
    expect(prompts).toHaveLength(4);
    expect(prompts[1]).toMatch(/Gatelatch refused this call.*Too much/);
    expect(prompts[2]).toContain("it needs a person's approval");
    expect(prompts[3]).toContain("done");
    expect(await site.outcomes()).toEqual(["ok"]);
  });

  test("a refusal that cannot be retried ends the loop", async () => {
    const site = await openSite();
    const { prompts, ended } = await start(site, [pay(1), ["wipe", { amount: 2 }], pay(3)]);
    const error = await failureOf(ended);
    expect(error).toBeInstanceOf(RefusedError);
    expect(codesOf(error.decision)).toEqual(["purpose_exceeded"]);
    expect(await site.outcomes()).toEqual(["ok"]);
    expect(prompts).toHaveLength(2);
    expect(site.marks()).toEqual([{ amount: 1 }]);
  });

  test("a kill aborts the running tool and ends the loop", async () => {
    const site = await openSite();
    const { started, wait } = endless();
    const { prompts, ended } = await start(site, [pay(1), pay(2)], (_args, signal) => wait(signal));
    const failure = failureOf(ended);
    await started;
    await site.operator.kill("billing");
    expect(codesOf((await failure).decision)).toEqual(["killed"]);
    expect(await site.outcomes()).toEqual(["cancelled"]);
    expect(prompts).toHaveLength(1);
  });

  test("a held call runs when it is approved, and never after the caller has aborted", async () => {
    const site = await openSite({ ...BILLING, approvals: { wait: "1m" } });
    const caller = new AbortController();
    const { ended } = await start(site, [pay(200), pay(300)], site.mark, caller.signal);
    const settled = Promise.allSettled([ended]);
    await site.operator.approve((await site.nextRequest()).id);
    const second = await site.nextRequest();
    caller.abort();
    await site.operator.approve(second.id);
    await settled;
    expect(await site.gate.admit({ tool: "pay", args: { amount: 300 } })).toMatchObject({ verdict: "allow" });
    expect(site.marks()).toEqual([{ amount: 200 }]);
  });

  test("a tool's own failure is recorded, and a sub-agent's end is only such a failure", async () => {
    const site = await openSite();
    const helper = await site.open({ run: "helper" });
    const delegate = async () => loop((await scripted([["wipe", { amount: 1 }]])).model, tools(helper, site.mark));
    const { prompts, ended } = await start(site, [pay(1)], delegate);
    expect(await ended).toBe("finished");
    expect(prompts).toHaveLength(2);
    expect(await site.outcomes()).toEqual(["error"]);
    expect(site.marks()).toEqual([]);
  });
});

describe("AI SDK", () => {
  test("a tool that runs elsewhere is an error", async () => {
    const { gate } = await openSite();
    const search = { type: "provider", id: "mock.search", args: {}, inputSchema: schema };
    expect(() => guardAi(gate, { search })).toThrow("cannot gate `search`");
    expect(() => guardAi(gate, { confirm: tool({ inputSchema: schema }) })).toThrow("cannot gate `confirm`");
    expect(() => guardAi(Promise.resolve(gate), {})).toThrow("not a gate");
  });

  test("streaming tools still stream, others do not start to, and `toModelOutput` is kept", async () => {
    const site = await openSite();
    const tools = guardAi(site.gate, {
      pay: tool({
        inputSchema: schema,
        execute: () => 7,
        toModelOutput: ({ output }) => ({ type: "text", value: `£${output}` }),
      }),
      note: tool({
        inputSchema: z.string(),
        async *execute(text) {
          yield "half";
          yield text;
        },
      }),
    });
    const { model, prompts } = await aiModel([pay(1), ["note", "whole"]]);
    const results = [];
    for await (const part of streamText({ model, tools, prompt: "go", stopWhen: stepCountIs(9) }).fullStream) {
      if (part.type === "tool-result") results.push([part.output, part.preliminary]);
    }
    expect(results).toEqual([
      [7, undefined],
      ["half", true],
      ["whole", true],
      ["whole", undefined],
    ]);
    expect(prompts[1]).toContain("£7");
    expect((await site.records("decision"))[1].args).toEqual({ input: "whole" });
    expect(await site.outcomes()).toEqual(["ok", "ok"]);
  });

  test("a stored conversation that holds an ending can be read back", async () => {
    const site = await openSite();
    const tools = aiTools(site.gate, site.mark);
    const output = structuredClone(await tools.wipe.execute({ amount: 1 }, {}));
    const parts = [{ type: "tool-wipe", toolCallId: "c", state: "output-available", input: {}, output }];
    const [, reply] = await convertToModelMessages([{ role: "assistant", parts }], { tools });
    expect(reply.content[0].output).toEqual({ type: "error-text", value: expect.stringContaining("purpose_exceeded") });
  });
});

describe("OpenAI Agents", () => {
  test("a hosted tool is an error", async () => {
    const { gate } = await openSite();
    expect(() => guardAgents(gate, [webSearchTool()])).toThrow("cannot gate `web_search`");
  });

  test("a namespace is the call's server, whichever is applied first", async () => {
    const site = await openSite({ tools: { "bank/pay": "allow", "shop/pay": { action: "allow", args: {} } } });
    const tools = [agentsTool({ name: "pay", description: "pay", parameters: schema, execute: site.mark })];
    const within = (name, list) => toolNamespace({ name, description: name, tools: list });
    const both = [...guardAgents(site.gate, within("bank", tools)), ...within("shop", guardAgents(site.gate, tools))];
    const { model } = await agentsModel([
      [...pay(1), "bank"],
      [...pay(2), "shop"],
    ]);
    await run(new Agent({ name: "clerk", model, tools: both }), "go");
    expect((await site.records("decision")).map(({ server }) => server)).toEqual(["bank", "shop"]);
    expect(site.marks()).toEqual([{ amount: 1 }]);
  });
});

describe("LangChain", () => {
  class Payer extends StructuredTool {
    name = "pay";
    description = "pay";
    schema = z.object({ amount: z.coerce.number() });
    responseFormat = "content_and_artifact";
    returnDirect = true;
    #mark;
    constructor(mark) {
      super();
      this.#mark = mark;
    }
    async _call(args) {
      return [this.#mark(args), "receipt"];
    }
  }

  test("a class's tool is judged on its parsed input, and a refusal is not taken for its result", async () => {
    const site = await openSite();
    const { model, prompts } = await langchainModel([pay("5000"), pay("5")]);
    const { messages } = await createAgent({ model, tools: guardChain(site.gate, [new Payer(site.mark)]) }).invoke(
      ASKED,
    );
    expect(prompts[1]).toContain("Too much.");
    expect(messages.at(-1)).toMatchObject({ content: "done", artifact: "receipt" });
    expect(site.marks()).toEqual([{ amount: 5 }]);
  });

  test("a tool that code calls directly rejects, and one string is judged as `input`", async () => {
    const site = await openSite({ tools: { note: { action: "allow", args: { input: { enum: ["fine"] } } } } });
    const [note] = guardChain(site.gate, [chainTool(site.mark, { name: "note" })]);
    expect(codesOf((await failureOf(note.invoke("rude"))).decision)).toEqual(["argument_invalid"]);
    await note.invoke("fine");
    expect(site.marks()).toEqual(["fine"]);
  });

  test("a provider's tool, or one with an `invoke` of its own, is an error", async () => {
    const site = await openSite();
    class Direct extends Payer {
      invoke = site.mark;
    }
    expect(() => guardChain(site.gate, [{ type: "web_search" }])).toThrow("cannot gate `web_search`");
    expect(() => guardChain(site.gate, [new Direct()])).toThrow("an `invoke` of its own");
  });
});
