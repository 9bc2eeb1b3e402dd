import type { Call } from "../../base/call.ts";
import type { JsonObject } from "../../base/json/value.ts";
import type { GateHandling } from "../run-gate.ts";
import { handlingIn } from "./answers.ts";

// An agent chooses the names, so what is remembered of them is bounded.
const MAX_REMEMBERED = 4096;
const MAX_NAME = 1024;
const CAUTIOUS: GateHandling = { mask: true, unmasked: [], pins: true };

type Ask = (server: string | undefined, tool: string) => Promise<JsonObject>;

const keyOf = (server: string | undefined, tool: string) => `${server?.length} ${server} ${tool}`;

/** Each tool's handling, asked of the sidecar once and kept until it says that the policy may have changed. */
export class Handlings {
  private readonly ask: Ask;
  private follow: ((onChange: () => void) => void) | undefined;
  private readonly known = new Map<string, { handling: GateHandling; edition: number }>();
  private edition = 0;

  /** `follow` is called on first use, since a door that never asks should not hold a stream open. */
  constructor(ask: Ask, follow: Handlings["follow"]) {
    this.ask = ask;
    this.follow = follow;
  }

  get(server: string | undefined, tool: string): GateHandling | Promise<GateHandling> {
    const known = this.known.get(keyOf(server, tool));
    return known?.edition === this.edition ? known.handling : this.fetch(server, tool);
  }

  /** What the door was last told for this call's tool, however old that is. */
  peek({ server, tool }: Call): GateHandling | undefined {
    return this.known.size > 0 ? this.known.get(keyOf(server, tool))?.handling : undefined;
  }

  forget(): void {
    this.edition++;
  }

  private async fetch(server: string | undefined, tool: string): Promise<GateHandling> {
    this.follow?.(() => this.forget());
    this.follow = undefined;
    const { edition } = this;
    const answer = await this.ask(server, tool).catch((): JsonObject => ({}));
    const given = handlingIn(answer);
    const handling = given ? { ...given, pins: answer.pins !== false } : CAUTIOUS;
    if (this.known.size >= MAX_REMEMBERED) this.known.clear();
    if (tool.length <= MAX_NAME) this.known.set(keyOf(server, tool), { handling, edition: given ? edition : -1 });
    return handling;
  }
}
