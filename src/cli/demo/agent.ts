import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { Decision } from "../../base/decision.ts";
import { GatelatchError } from "../../base/errors.ts";
import { DECISION_KEY, line } from "../../doors/mcp/replies.ts";

interface Result {
  _meta?: { [DECISION_KEY]?: Decision };
}

/** Plays the agent: an MCP client that sends one request at a time to the real proxy. */
export class Agent {
  private readonly proxy: ChildProcessWithoutNullStreams;
  private readonly lines: AsyncIterator<string>;
  /** The proxy's standard error, once it has exited. */
  private readonly log: Promise<string>;
  private requests = 0;

  constructor(args: string[], env: NodeJS.ProcessEnv) {
    this.proxy = spawn(process.execPath, args, { env });
    // A proxy that has gone is reported by the request that gets no answer.
    this.proxy.stdin.on("error", () => {});
    this.lines = createInterface({ input: this.proxy.stdout })[Symbol.asyncIterator]();
    this.log = text(this.proxy.stderr);
  }

  async connect(): Promise<void> {
    const clientInfo = { name: "demo-agent", version: "1" };
    await this.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
    this.proxy.stdin.write(line({ method: "notifications/initialized" }));
  }

  /** Resolves once the server has dealt with whatever reached it. */
  async call(name: string, args: object): Promise<Decision> {
    const result = await this.request("tools/call", { name, arguments: args });
    await this.request("ping");
    return result._meta?.[DECISION_KEY] ?? { verdict: "allow", violations: [] };
  }

  async close(): Promise<void> {
    this.proxy.stdin.end();
    await this.log;
  }

  private async request(method: string, params?: object): Promise<Result> {
    const id = ++this.requests;
    this.proxy.stdin.write(line({ id, method, params }));
    for (;;) {
      const next = await this.lines.next();
      if (next.done) throw new GatelatchError("refused", `The demo stopped early. ${await this.log}`.trim());
      const message: { id?: number; result?: Result } = JSON.parse(next.value);
      // An error carries no decision, and the markers still say whether the tool ran.
      if (message.id === id) return message.result ?? {};
    }
  }
}
