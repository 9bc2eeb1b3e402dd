import type { Decision } from "../../base/decision.ts";
import type { Arrival } from "../../gate/run-gate.ts";
import { Calls } from "./calls.ts";
import { type ClientMessage, readClientMessage, type Unreadable } from "./client-message.ts";
import { type Id, isId, keyOf } from "./ids.ts";
import type { Line } from "./lines.ts";
import { Link, type RelayOptions } from "./link.ts";
import type { Queue } from "./pipes.ts";
import { ERRORS, errorReply, ID_IN_USE, interrupted, line, refusalReply, standInReply } from "./replies.ts";
import { isSet, ServerOutput } from "./server-output.ts";
import type { Origin } from "./upstream.ts";

const MAX_OPEN_REQUESTS = 500_000;

/** MCP's message logic, whatever the transport. What the policy does not govern passes as the bytes that came. */
export class Relay implements Queue {
  private readonly link: Link;
  private readonly calls: Calls;
  private readonly output: ServerOutput;

  constructor(options: RelayOptions) {
    this.link = new Link(options);
    this.calls = new Calls(this.link);
    this.output = new ServerOutput(this.link);
  }

  /** Whether the client is owed an answer that should come by itself. */
  get busy(): boolean {
    return [...this.link.exchanges.open.values()].some(({ method }) => method !== "subscriptions/listen");
  }

  /** Whether any message is waiting its turn behind one that is with the gate. */
  get congested(): boolean {
    return this.link.toServer.congested || this.link.toClient.congested;
  }

  async decongested(): Promise<void> {
    await this.link.toServer.decongested();
    await this.link.toClient.decongested();
  }

  /** Where the server's lines wait. Calls that wait must not stop it being read, for they may be waiting on it. */
  get serverQueue(): Queue {
    return this.link.toClient;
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

  fromServer(lines: readonly Line[], origin?: Origin): void {
    this.link.own.outage = origin?.unreachable ? (lines[0] as Buffer) : undefined;
    if (!this.link.stopped) this.output.take(lines);
  }

  /** For the gate's `onChange`. The door listens, because it may outlive many relays. */
  offersChanged(): void {
    void this.link.tools.announceChanges();
  }

  /** The server has started afresh without the client knowing, and may have other tools. */
  serverRenewed(): void {
    this.link.known.outdate();
  }

  /** The run is over: cancels what is in flight, and from now on answers in the server's place. */
  stop(decision: Decision): void {
    const { exchanges, toClient, own, options } = this.link;
    this.link.stopped = decision;
    own.close();
    const cancellations: Buffer[] = [];
    for (const exchange of exchanges.open.values()) {
      // A call that is still with the gate gets its own, recorded refusal.
      if (!exchange.forwarded) continue;
      const { id, method } = exchange;
      const started = exchanges.cancel(exchange);
      const params = { requestId: id, reason: "The run was stopped." };
      if (started) cancellations.push(line({ method: "notifications/cancelled", params }));
      toClient.send(refusalReply(id, method, started && method === "tools/call" ? interrupted(decision) : decision));
    }
    if (cancellations.length > 0) options.toServer(cancellations);
  }

  /** The client will send no more. Resolves when all that it sent has been forwarded or answered. */
  async clientLeft(): Promise<void> {
    await this.link.toServer.decongested();
    this.link.exchanges.holds.releaseAll();
  }

  /** The server will send no more. Resolves when everything that waited on it has been told so. */
  async serverLeft(why: string): Promise<void> {
    const { exchanges, own, toClient } = this.link;
    own.close();
    for (const exchange of exchanges.open.values()) this.output.fail(exchange, why);
    await toClient.decongested();
  }

  private async refuse({ id, isReply, code, problem }: Unreadable): Promise<void> {
    const { exchanges, toServer, toClient, options } = this.link;
    if (isReply && id !== undefined) toServer.send(errorReply(id, ERRORS.internal, problem));
    const place = toClient.reserve();
    // An answer under the id of a request that is still open would be taken for the answer to that one.
    const usable = !isReply && id !== undefined && !exchanges.open.has(keyOf(id)) ? id : undefined;
    toClient.fill(place, errorReply(usable, code, problem, await options.gate.refuse("(unreadable)", problem)));
  }

  private pass({ method, params, bytes, result }: ClientMessage): void {
    const { exchanges, toServer } = this.link;
    const { roots, awaitServer, anyJudged } = this.calls;
    const hasRoots = roots.note(result);
    const cancelled =
      method === "notifications/cancelled" && isId(params.requestId) && exchanges.open.get(keyOf(params.requestId));
    // A list stays open, because a reply that crosses the cancellation must still be filtered.
    if (cancelled && cancelled.method !== "tools/list" && !exchanges.cancel(cancelled)) return;
    // The server may need this in order to go on. New roots must not reach it before a call judged under the old ones.
    const isAwaited = cancelled ? cancelled.method === "tools/call" : method === undefined && !(hasRoots && anyJudged);
    if (isAwaited && awaitServer) toServer.overtake(bytes);
    else toServer.send(bytes);
  }

  private begin(message: ClientMessage, id: Id, arrival: Arrival): void {
    const { exchanges, toClient, stopped } = this.link;
    const { refusedTasks } = this.calls;
    const { params, gated } = message;
    const method = message.method as string;
    if (exchanges.open.has(keyOf(id))) {
      void this.refuse({ id, isReply: false, code: ERRORS.invalidRequest, problem: ID_IN_USE });
    } else if (exchanges.open.size >= MAX_OPEN_REQUESTS) {
      const problem = `Gatelatch did not forward this request: the server has ${MAX_OPEN_REQUESTS} others to answer.`;
      void this.refuse({ id, isReply: false, code: ERRORS.internal, problem });
    } else if (gated) this.calls.begin(exchanges.begin(id, method), message, arrival);
    else if (refusedTasks.has(params.taskId)) toClient.send(refusedTasks.answer(id, method, params.taskId));
    else if (stopped) toClient.send(standInReply(id, method, params, stopped));
    else this.forward(id, method, message);
  }

  private forward(id: Id, method: string, { params, bytes }: ClientMessage): void {
    const { exchanges, known, tools, toServer } = this.link;
    const exchange = exchanges.begin(id, method);
    exchange.forwarded = true;
    if (method === "initialize") known.outdate();
    else if (method === "tools/list") exchange.listing = known.listingFor(params.cursor);
    else if (method.startsWith("tasks/")) exchange.source = this.output.tasks.sourceOf(params.taskId);
    else if (method === "subscriptions/listen" && isSet(params.notifications, "toolsListChanged")) {
      tools.audiences.add(id);
      exchange.onEnd = () => tools.audiences.delete(id);
    }
    toServer.send(bytes);
  }
}
