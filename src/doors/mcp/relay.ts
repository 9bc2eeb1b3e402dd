import type { Decision } from "../../base/decision.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import { callOfRequest } from "../../base/to-call.ts";
import type { Admission, Arrival, Outcome, RunGate } from "../../gate/run-gate.ts";
import { type ClientMessage, readClientMessage, type Unreadable } from "./client-message.ts";
import { Holds } from "./holds.ts";
import { type Id, type IdKey, isId, keyOf, salvage } from "./ids.ts";
import { Lane, type Place } from "./lane.ts";
import { type Line, Overlong } from "./lines.ts";
import { RefusedTasks } from "./refused-tasks.ts";
import { ERRORS, errorReply, interrupted, line, refusalReply, standInReply } from "./replies.ts";
import { ClientRoots } from "./roots.ts";
import { continuationToken, outcomeOf, readReply, type ServerReply } from "./server-message.ts";
import { ToolList } from "./tool-list.ts";

export const MAX_SERVER_MESSAGE = 256 << 20;
export const MAX_OPEN_REQUESTS = 500_000;

export interface RelayOptions {
  gate: RunGate;
  /** The server's name in the policy. */
  server: string | undefined;
  /** The server starts relative paths at the client's first root, once it has been told any. */
  followRoots?: boolean | undefined;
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
  /** Its place on the way to the server. It has none while it stands aside to wait for a person. */
  place?: Place | undefined;
  /** Handed to the lane, where it may still be behind a call that is with the gate. */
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
  private readonly holds = new Holds<Exchange>();
  private readonly refusedTasks = new RefusedTasks();
  private readonly exchanges = new Map<IdKey, Exchange>();
  private readonly roots: ClientRoots;
  private openLists = 0;
  private stopped: Decision | undefined;

  constructor(options: RelayOptions) {
    this.options = options;
    this.gate = options.gate;
    this.roots = new ClientRoots(options.followRoots === true);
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

  /** Whether any message is waiting its turn behind one that is with the gate. */
  get congested(): boolean {
    return !this.toServer.clear || !this.toClient.clear;
  }

  async decongested(): Promise<void> {
    await this.toServer.cleared();
    await this.toClient.cleared();
  }

  fromClient(lines: readonly Line[]): void {
    const arrival = { at: Date.now() };
    for (const bytes of lines) {
      const message = readClientMessage(bytes);
      if (!message) continue;
      if ("problem" in message) void this.refuse(message);
      else this.accept(message, arrival);
    }
  }

  /** For a door that has had to read the message already. */
  accept(message: ClientMessage, arrival: Arrival): void {
    if (message.id === undefined) this.pass(message);
    else this.begin(message, message.id, arrival);
  }

  /** For the gate's `onChange`. The door listens, because it may outlive many relays. */
  offersChanged(): void {
    void this.tools.announceChanges();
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
      const started = this.cancel(exchange);
      const params = { requestId: id, reason: "The run was stopped." };
      if (started) cancellations.push(line({ method: "notifications/cancelled", params }));
      this.toClient.send(
        refusalReply(id, method, started && method === "tools/call" ? interrupted(decision) : decision),
      );
    }
    if (cancellations.length > 0) this.options.toServer(cancellations);
  }

  /** The client will send no more. Resolves when all that it sent has been forwarded or answered. */
  async clientLeft(): Promise<void> {
    await this.toServer.cleared();
    this.holds.releaseAll();
  }

  /** The server will send no more. Resolves when everything that waited on it has been told so. */
  async serverLeft(why: string): Promise<void> {
    for (const exchange of this.exchanges.values()) this.fail(exchange, why);
    await this.toClient.cleared();
  }

  private async refuse({ id, isReply, code, problem }: Unreadable): Promise<void> {
    if (isReply && id !== undefined) this.toServer.send(errorReply(id, ERRORS.internal, problem));
    const place = this.toClient.reserve();
    // An answer under the id of a request that is still open would be taken for the answer to that one.
    const usable = !isReply && id !== undefined && !this.exchanges.has(keyOf(id)) ? id : undefined;
    this.toClient.fill(place, errorReply(usable, code, problem, await this.gate.refuse("(unreadable)", problem)));
  }

  private pass({ method, params, bytes, result }: ClientMessage): void {
    this.roots.note(result);
    const cancelled =
      method === "notifications/cancelled" && isId(params.requestId) && this.exchanges.get(keyOf(params.requestId));
    // A list stays open, because a reply that crosses the cancellation must still be filtered.
    if (!cancelled || cancelled.method === "tools/list" || this.cancel(cancelled)) this.toServer.send(bytes);
  }

  private begin(message: ClientMessage, id: Id, arrival: Arrival): void {
    const { params, bytes, gated } = message;
    const method = message.method as string;
    if (this.exchanges.has(keyOf(id))) {
      const problem = "Gatelatch did not forward this request: its id belongs to another that is still open.";
      void this.refuse({ id, isReply: false, code: ERRORS.invalidRequest, problem });
    } else if (this.exchanges.size >= MAX_OPEN_REQUESTS) {
      const problem = `Gatelatch did not forward this request: the server has ${MAX_OPEN_REQUESTS} others to answer.`;
      void this.refuse({ id, isReply: false, code: ERRORS.internal, problem });
    } else if (gated) {
      const exchange = { id, method, forwarded: false, place: this.toServer.reserve() };
      this.exchanges.set(keyOf(id), exchange);
      this.admit(exchange, message, arrival);
    } else if (this.refusedTasks.has(params.taskId)) {
      this.toClient.send(this.refusedTasks.answer(id, method, params.taskId));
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
    const call = callOfRequest(exchange.method, params);
    call.server = this.options.server;
    const { requestState, inputResponses } = params;
    if (isJsonObject(inputResponses)) for (const answer of Object.values(inputResponses)) this.roots.note(answer);
    this.roots.applyTo(call);
    const continues = requestState !== undefined || inputResponses !== undefined;
    const onHold = (decision: Decision) => {
      const signal = this.isOpen(exchange) ? this.holds.begin(exchange, bytes.length) : undefined;
      if (!signal) return AbortSignal.abort();
      this.leaveLane(exchange);
      this.options.onHold?.(call.tool, decision);
      return signal;
    };
    const continuation = continues ? continuationToken(requestState, inputResponses) : undefined;
    void this.gate.admit(call, { arrival, onHold, continuation }).then((admission) => {
      const allowed = admission.decision.verdict === "allow";
      if (allowed && this.isOpen(exchange) && !this.stopped) {
        exchange.admission = admission;
        exchange.forwarded = true;
        if (!exchange.place) this.holds.release(exchange);
        exchange.place ??= this.toServer.reserve();
        return this.toServer.fill(exchange.place, bytes);
      }
      if (allowed) this.gate.report(admission, "not_sent");
      if (!this.isOpen(exchange)) return;
      const { id, method } = exchange;
      const decision = (allowed && this.stopped) || admission.decision;
      const asTask = method === "tools/call" && isJsonObject(params.task);
      this.toClient.send(asTask ? this.refusedTasks.refuse(id, decision) : refusalReply(id, method, decision));
      this.end(exchange, "not_sent");
    });
  }

  private leaveLane(exchange: Exchange): void {
    if (exchange.place && exchange.place.bytes !== null) this.toServer.fill(exchange.place, null);
    exchange.place = undefined;
  }

  /** Ends an exchange unanswered, and says whether the server has heard of it. */
  private cancel(exchange: Exchange): boolean {
    const started = exchange.forwarded && !exchange.place?.bytes;
    this.end(exchange, started ? "cancelled" : "not_sent");
    return started;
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
    if (id === undefined) return;
    const why = `The server's message is over Gatelatch's limit of ${MAX_SERVER_MESSAGE >> 20} MiB.`;
    const exchange = this.exchanges.get(keyOf(id));
    if (!isReply) this.toServer.send(errorReply(id, ERRORS.invalidRequest, why));
    else if (exchange) this.fail(exchange, why);
  }

  private fail(exchange: Exchange, why: string): void {
    this.end(exchange, "lost");
    this.toClient.send(errorReply(exchange.id, ERRORS.internal, why));
  }

  private end(exchange: Exchange, outcome: Outcome, continuation?: string): void {
    this.exchanges.delete(keyOf(exchange.id));
    this.leaveLane(exchange);
    if (!exchange.forwarded) this.holds.release(exchange);
    if (exchange.admission) this.gate.report(exchange.admission, outcome, continuation);
    else if (exchange.method === "tools/list") this.openLists--;
    else this.tools.audiences.delete(exchange.id);
  }
}

function isSet(flags: Json | undefined, name: string): boolean {
  return isJsonObject(flags) && flags[name] === true;
}
