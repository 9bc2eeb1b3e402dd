import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface ToolCall {
  name: string;
  /** Text for a tool that takes no JSON, as Codex's patch tool does. */
  input: object | string;
  namespace?: string;
}

/** A reply in one vendor's format: the events of a stream, and the whole of it for a request that wants no stream. */
type Format = (call: ToolCall | undefined, id: string) => { events: object[]; whole?: object };

const END = "Finished.";

const gemini: Format = (call) => {
  const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: END };
  const whole = { candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] };
  return { events: [whole], whole };
};

const responses: Format = (call, id) => {
  const message = { type: "message", role: "assistant", id, content: [{ type: "output_text", text: END }] };
  const named = { call_id: id, name: call?.name, namespace: call?.namespace };
  const invocation =
    typeof call?.input === "string"
      ? { type: "custom_tool_call", ...named, input: call.input }
      : { type: "function_call", ...named, arguments: JSON.stringify(call?.input) };
  const events = [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item: call ? invocation : message },
    { type: "response.completed", response: { id } },
  ];
  return { events };
};

const messages: Format = (call, id) => {
  const block = call ? { type: "tool_use", id, name: call.name, input: call.input } : { type: "text", text: END };
  const usage = { input_tokens: 1, output_tokens: 1 };
  const stop = { stop_reason: call ? "tool_use" : "end_turn" };
  const opening = { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", content: [], usage };
  const [empty, delta] = call
    ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(call.input) }]
    : [{ text: "" }, { type: "text_delta", text: END }];
  const events = [
    { type: "message_start", message: opening },
    { type: "content_block_start", index: 0, content_block: { ...block, ...empty } },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: stop, usage },
    { type: "message_stop" },
  ];
  return { events, whole: { ...opening, ...stop, content: [block] } };
};

const chat: Format = (call, id) => {
  const invocation = {
    index: 0,
    id,
    type: "function",
    function: { name: call?.name, arguments: JSON.stringify(call?.input) },
  };
  const message = { role: "assistant", ...(call ? { tool_calls: [invocation] } : { content: END }) };
  const reply = (object: string, choice: object) => ({
    id,
    object,
    model: "scripted",
    choices: [{ index: 0, finish_reason: call ? "tool_calls" : "stop", ...choice }],
  });
  return { events: [reply("chat.completion.chunk", { delta: message })], whole: reply("chat.completion", { message }) };
};

const FORMATS: [path: RegExp, format: Format][] = [
  [/generateContent$/i, gemini],
  [/\/responses$/, responses],
  [/\/messages$/, messages],
  [/\/chat\/completions$/, chat],
];

/**
 * A model on loopback that makes the calls that `script` yields, one a turn. Each `yield` gives back the text of the
 * host's next request, which holds the call's result.
 */
export async function startModel(script: AsyncGenerator<ToolCall, void, string>) {
  let turns = 0;
  const failure = new AbortController();
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://localhost");
    const format = FORMATS.find(([path]) => path.test(pathname))?.[1];
    const body = await text(request);
    if (!format || request.method !== "POST") return void response.writeHead(404).end("{}");
    const { tools, stream } = JSON.parse(body);
    // A request that offers no tools is for a title or a summary.
    const step = tools?.length > 0 ? await script.next(body).catch((error) => failure.abort(error)) : undefined;
    const { events, whole } = format(step?.value ?? undefined, `call_${++turns}`);
    if (!stream && !pathname.includes(":stream")) {
      return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(whole));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of events)
      response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    response.end(format === chat ? "data: [DONE]\n\n" : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, failed: failure.signal, close: () => server.close().closeAllConnections() };
}
