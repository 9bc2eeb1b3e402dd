// Models that follow a script: each `[tool, args]` is one turn's call, and the turn after the last says "finished".
// `prompts` holds what each turn was sent, as JSON text.

export async function aiModel(script) {
  const { MockLanguageModelV3, convertArrayToReadableStream } = await import("ai/test");
  const prompts = [];
  const turn = ({ prompt }) => {
    const [toolName, args] = script[prompts.push(JSON.stringify(prompt)) - 1] ?? [];
    const call = toolName && {
      type: "tool-call",
      toolCallId: `c${prompts.length}`,
      toolName,
      input: JSON.stringify(args),
    };
    const finishReason = { unified: call ? "tool-calls" : "stop" };
    return { call, finishReason, usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } }, warnings: [] };
  };
  const model = new MockLanguageModelV3({
    async doGenerate(options) {
      const { call, ...rest } = turn(options);
      return { content: [call ?? { type: "text", text: "finished" }], ...rest };
    },
    async doStream(options) {
      const { call, ...rest } = turn(options);
      const words = ["text-start", "text-delta", "text-end"].map((type) => ({ type, id: "t", delta: "finished" }));
      return { stream: convertArrayToReadableStream([...(call ? [call] : words), { type: "finish", ...rest }]) };
    },
  });
  return { model, prompts };
}

export async function agentsModel(script) {
  const { Usage, setTracingDisabled } = await import("@openai/agents");
  setTracingDisabled(true);
  const prompts = [];
  const turn = ({ input }) => {
    const [name, args, namespace] = script[prompts.push(JSON.stringify(input)) - 1] ?? [];
    const call = {
      type: "function_call",
      callId: `c${prompts.length}`,
      name,
      namespace,
      arguments: JSON.stringify(args),
    };
    const words = { type: "message", role: "assistant", content: [{ type: "output_text", text: "finished" }] };
    return {
      id: `r${prompts.length}`,
      usage: new Usage(),
      output: [{ status: "completed", ...(name ? call : words) }],
    };
  };
  const model = {
    getResponse: async (request) => turn(request),
    async *getStreamedResponse(request) {
      yield { type: "response_done", response: turn(request) };
    },
  };
  return { model, prompts };
}

export async function langchainModel(script) {
  for (const prefix of ["LANGSMITH", "LANGCHAIN"]) {
    for (const name of ["TRACING", "TRACING_V2"]) process.env[`${prefix}_${name}`] = "false";
  }
  const { BaseChatModel } = await import("@langchain/core/language_models/chat_models");
  const { AIMessage } = await import("@langchain/core/messages");
  const prompts = [];
  class Scripted extends BaseChatModel {
    _llmType() {
      return "scripted";
    }
    bindTools() {
      return this;
    }
    async _generate(messages) {
      const [name, args] = script[prompts.push(JSON.stringify(messages)) - 1] ?? [];
      const tool_calls = name ? [{ type: "tool_call", id: `c${prompts.length}`, name, args }] : [];
      return { generations: [{ text: "", message: new AIMessage({ content: name ? "" : "finished", tool_calls }) }] };
    }
  }
  return { model: new Scripted({}), prompts };
}
