import type { Call } from "../../base/call.ts";
import type { Decision } from "../../base/decision.ts";
import { isJsonObject, type Json, type JsonObject } from "../../base/json/value.ts";
import type { Admission, Arrival, Outcome, RunGate } from "../../gate/run-gate.ts";
import { type ClientMessage, readClientMessage, type Unreadable } from "./client-message.ts";
import { type Id, type IdKey, isId, keyOf, salvage } from "./ids.ts";
import { Lane, type Place } from "./lane.ts";
import { type Line, Overlong } from "./lines.ts";
import { ERRORS, errorReply, line, refusalReply, standInReply } from "./replies.ts";
import { continuationToken, outcomeOf, readReply, type ServerReply } from "./server-message.ts";
import { ToolList } from "./tool-list.ts";

export const MAX_SERVER_MESSAGE = 256 << 20;

export interface RelayOptions {
  gate: RunGate;
  /** The server's name in the policy. */
  server: string | undefined;
  /** Each takes whole lines, with their newlines. */
  toServer(lines: Buffer[]): void;
  toClient(lines: Buffer[]): void;
  /** Told when a call starts to wait for a person. */
  onHold?(tool: string, decision: Decision): void;
}

/** A request of the client's that has had no answer yet. */
interface Exchange {
  id: Id;
  method: string;
  /** Its place on the way to the server, unless it has stepped aside to wait for a person. */
  place?: Place | undefined;
  hold?: AbortController;
  forwarded: boolean;
  admission?: Admission;
}

/** MCP's message logic, whatever the transport. What the policy does not govern passes as the bytes that came. */
export class Relay {
  private readonly options: RelayOptions;
  private readonly gate: RunGate;
  private readonly toServer: Lane;
  private readonly toClient: Lane;
  private readonly tools: ToolList;
  private readonly exchanges = new Map<IdKey, Exchange>();
  private openLists = 0;
  private stopped: Decision | undefined;

  constructor(options: RelayOptions) {
    this.options = options;
    this.gate = options.gate;
    this.toServer = new Lane((lines) => {
      if (!this.stopped) options.toServer(lines);
    });
    this.toClient = new Lane(options.toClient);
    this.tools = new ToolList(this.gate, options.server, (bytes) => this.toClient.send(bytes));
  }

  /** Whether the client is owed an answer that should come by itself. */
  get busy(): boolean {
    return [...this.exchanges.values()].some(({ method }) => method !== "subscriptions/listen");
  }

  fromClient(lines: readonly Line[]): void {
    const arrival = { at: Date.now() };
    for (const bytes of lines) {
      const message = readClientMessage(bytes);
      if (!message) continue;
      if ("problem" in message) void this.refuse(message);
      else if (message.id === undefined) this.pass(message);
      else this.begin(message, message.id, arrival);
    }
  }

  fromServer(lines: readonly Line[]): void {
    if (this.stopped) return;
    // Only a tool list is ever changed. Everything else is on its way before it is looked at.
    const sent = this.openLists === 0 && lines.every((bytes) => !(bytes instanceof Overlong));
    if (sent) this.toClient.sendAll(lines as Buffer[]);
    for (const bytes of lines) {
      if (bytes instanceof Overlong) {
        this.dropOverlong(bytes);
        continue;
      }
      const reply = this.exchanges.size > 0 ? readReply(bytes.toString()) : undefined;
      const method = reply && this.conclude(reply);
      if (method === "tools/list") {
        const place = this.toClient.reserve();
        void this.tools.filter(bytes, reply?.result).then((filtered) => this.toClient.fill(place, filtered));
      } else if (!sent) this.toClient.send(bytes);
    }
  }

  /** The run is over: cancels what is in flight, and from now on answers in the server's place. */
  stop(decision: Decision): void {
    this.stopped = decision;
    const cancellations: Buffer[] = [];
    for (const exchange of this.exchanges.values()) {
      // A call that is still with the gate gets its own, recorded refusal.
      if (!exchange.forwarded) continue;
      const { id, method } = exchange;
      this.end(exchange, "cancelled");
      cancellations.push(
        line({ method: "notifications/cancelled", params: { requestId: id, reason: "The run was stopped." } }),
      );
      this.toClient.send(refusalReply(id, method, method === "tools/call" ? interrupted(decision) : decision));
    }
    if (cancellations.length > 0) this.options.toServer(cancellations);
  }

  /** The client will send no more. Resolves when all that it sent has been forwarded or answered. */
  async clientLeft(): Promise<void> {
    await this.toServer.cleared();
    for (const { hold } of this.exchanges.values()) hold?.abort();
  }

  /** The server will send no more. Resolves when everything that waited on it has been told so. */
  async serverLeft(why: string): Promise<void> {
    for (const exchange of this.exchanges.values()) this.fail(exchange, why);
    await this.toClient.cleared();
  }

  private async refuse({ id, code, problem }: Unreadable): Promise<void> {
    const place = this.toClient.reserve();
    // An answer under the id of a request that is still open would be taken for the answer to that one.
    const usable = id !== undefined && !this.exchanges.has(keyOf(id)) ? id : undefined;
    this.toClient.fill(place, errorReply(usable, code, problem, await this.gate.refuse("(unreadable)", problem)));
  }

  private pass({ method, params, bytes }: ClientMessage): void {
    const cancelled =
      method === "notifications/cancelled" && isId(params.requestId) && this.exchanges.get(keyOf(params.requestId));
    if (cancelled && cancelled.method !== "tools/list") {
      this.end(cancelled, "cancelled");
      // The server never heard of it.
      if (!cancelled.forwarded) return;
    }
    this.toServer.send(bytes);
  }

  private begin(message: ClientMessage, id: Id, arrival: Arrival): void {
    const { params, bytes, gated } = message;
    const method = message.method as string;
    if (this.exchanges.has(keyOf(id))) {
      const problem = "Gatelatch did not forward this request: its id belongs to another that is still open.";
      void this.refuse({ id, code: ERRORS.invalidRequest, problem });
    } else if (gated) {
      const exchange = { id, method, forwarded: false, place: this.toServer.reserve() };
      this.exchanges.set(keyOf(id), exchange);
      this.admit(exchange, message, arrival);
    } else if (this.stopped) {
      this.toClient.send(standInReply(id, method, params, this.stopped));
    } else {
      this.exchanges.set(keyOf(id), { id, method, forwarded: true });
      if (method === "tools/list") this.openLists++;
      if (method === "subscriptions/listen" && isSet(params.notifications, "toolsListChanged"))
        this.tools.audiences.add(id);
      this.toServer.send(bytes);
    }
  }

  private admit(exchange: Exchange, { params, bytes }: ClientMessage, arrival: Arrival): void {
    const call = callOf(exchange.method, params, this.options.server);
    const { requestState, inputResponses } = params;
    const continues = requestState !== undefined || inputResponses !== undefined;
    const onHold = (decision: Decision) => {
      if (!this.isOpen(exchange)) return AbortSignal.abort();
      exchange.hold = new AbortController();
      this.dispatch(exchange, null);
      this.options.onHold?.(call.tool, decision);
      return exchange.hold.signal;
    };
    const continuation = continues ? continuationToken(requestState, inputResponses) : undefined;
    void this.gate.admit(call, { arrival, onHold, continuation }).then((admission) => {
      const allowed = admission.decision.verdict === "allow";
      if (allowed && this.isOpen(exchange) && !this.stopped) {
        exchange.admission = admission;
        exchange.forwarded = true;
        return this.dispatch(exchange, bytes);
      }
      if (allowed) this.gate.report(admission, "not_sent");
      if (!this.isOpen(exchange)) return;
      this.toClient.send(refusalReply(exchange.id, exchange.method, (allowed && this.stopped) || admission.decision));
      this.end(exchange, "not_sent");
    });
  }

  /** Gives up the exchange's place in the order, for its message or for nothing. */
  private dispatch(exchange: Exchange, bytes: Buffer | null): void {
    if (exchange.place) this.toServer.fill(exchange.place, bytes);
    else if (bytes) this.toServer.send(bytes);
    exchange.place = undefined;
  }

  private isOpen(exchange: Exchange): boolean {
    return this.exchanges.get(keyOf(exchange.id)) === exchange;
  }

  /** Ends the exchange that a reply answers, and returns its method. */
  private conclude({ key, result }: ServerReply): string | undefined {
    const exchange = this.exchanges.get(key);
    if (!exchange?.forwarded) return undefined;
    const outcome = outcomeOf(result);
    this.end(
      exchange,
      outcome,
      outcome === "input_required" ? continuationToken(result?.requestState, result?.inputRequests) : undefined,
    );
    if (
      exchange.method === "initialize" &&
      isJsonObject(result?.capabilities) &&
      isSet(result.capabilities.tools, "listChanged")
    ) {
      this.tools.audiences.add(undefined);
    }
    return exchange.method;
  }

  private dropOverlong(overlong: Overlong): void {
    const { id, isReply } = salvage(overlong);
    const exchange = isReply && id !== undefined && this.exchanges.get(keyOf(id));
    if (exchange)
      this.fail(exchange, `The server's reply is over Gatelatch's limit of ${MAX_SERVER_MESSAGE >> 20} MiB.`);
  }

  private fail(exchange: Exchange, why: string): void {
    this.end(exchange, "lost");
    this.toClient.send(errorReply(exchange.id, ERRORS.internal, why));
  }

  private end(exchange: Exchange, outcome: Outcome, continuation?: string): void {
    this.exchanges.delete(keyOf(exchange.id));
    this.dispatch(exchange, null);
    exchange.hold?.abort();
    if (exchange.admission) this.gate.report(exchange.admission, outcome, continuation);
    else if (exchange.method === "tools/list") this.openLists--;
    else this.tools.audiences.delete(exchange.id);
  }
}

function callOf(method: string, params: JsonObject, server: string | undefined): Call {
  if (method === "tools/call")
    return { tool: params.name as string, args: (params.arguments ?? {}) as JsonObject, server };
  const args: JsonObject =
    method === "resources/read" ? { uri: params.uri as string } : { prompt: params.name as string };
  return { tool: method, args, server, builtIn: true };
}

function isSet(flags: Json | undefined, name: string): boolean {
  return isJsonObject(flags) && flags[name] === true;
}

/** Unlike any other refusal, this one comes after the tool has started. */
function interrupted(decision: Decision): Decision {
  const note = " The call had already started, so it may have had some or all of its effect.";
  return {
    ...decision,
    violations: decision.violations.map((violation) => ({ ...violation, message: violation.message + note })),
  };
}
