import type { Call } from "../../base/call.ts";
import type { Decision } from "../../base/decision.ts";
import { isJsonObject } from "../../base/json/value.ts";
import { sameJson, writeJson } from "../../base/json/write.ts";
import { callOfRequest } from "../../base/to-call.ts";
import type { Admission, AdmitOptions, Arrival, GateHandling, RunGate } from "../../gate/run-gate.ts";
import { traceparentIn } from "../../gate/signals/traceparent.ts";
import type { ClientMessage } from "./client-message.ts";
import type { Exchange } from "./exchanges.ts";
import type { Link } from "./link.ts";
import { look, standFirst } from "./observer.ts";
import { RawMessage, toSource } from "./raw-message.ts";
import { RefusedTasks } from "./refused-tasks.ts";
import { refusalReply } from "./replies.ts";
import { ClientRoots } from "./roots.ts";
import { continuationToken } from "./server-message.ts";

/** Milliseconds for which a call that needs context lets earlier ones finish before it is judged. */
const WAIT_FOR_EARLIER = 20_000;

/** Reading a resource or a prompt has no pin and no context. */
const BUILT_IN: GateHandling = { pins: false, mask: true, unmasked: [] };

/** Takes each gated request through the gate, and then forwards or refuses it. */
export class Calls {
  readonly roots: ClientRoots;
  readonly refusedTasks = new RefusedTasks();
  private readonly link: Link;
  private readonly gate: RunGate;
  /** The last of the calls that are not ready to be judged. Those that follow keep their order behind it. */
  private unready: Promise<void> | undefined;
  private withGate = 0;
  private observed = 0;

  constructor(link: Link) {
    this.link = link;
    this.gate = link.options.gate;
    this.roots = new ClientRoots(link.options.followRoots === true);
  }

  /** Whether the lane may be waiting for the server, which in turn may be waiting for the client. */
  get awaitServer(): boolean {
    return this.unready !== undefined || this.observed > 0 || this.link.known.pending !== undefined;
  }

  /** Whether some call in the lane may have been judged already. */
  get anyJudged(): boolean {
    return this.withGate > 0;
  }

  begin(exchange: Exchange, message: ClientMessage, arrival: Arrival): void {
    exchange.place = this.link.toServer.reserve();
    const call = callOfRequest(exchange.method, message.params);
    call.server = this.link.options.server;
    const handling = call.builtIn ? BUILT_IN : this.gate.handling(call.server, call.tool, arrival);
    if (this.unready || handling instanceof Promise || handling.observe || this.listFirst(call, message, handling)) {
      const unready = this.prepare(exchange, message, call, handling, arrival).then(() => {
        if (this.unready === unready) this.unready = undefined;
      });
      this.unready = unready;
    } else this.judge(exchange, message, call, handling, arrival);
  }

  private listFirst(call: Call, { params }: ClientMessage, { pins }: GateHandling): Promise<void> | undefined {
    return pins && !this.link.stopped ? this.link.known.refresh(call.tool, params) : undefined;
  }

  private async prepare(
    exchange: Exchange,
    message: ClientMessage,
    call: Call,
    early: GateHandling | Promise<GateHandling>,
    { at }: Arrival,
  ): Promise<void> {
    await this.unready;
    let handling = await early;
    const listed = this.listFirst(call, message, handling);
    await listed;
    if (listed && (await this.failsForOutage(exchange, call))) return;
    if (handling.observe) await standFirst(this.link, exchange, WAIT_FOR_EARLIER);
    // An arrival of its own, because the policy may have changed meanwhile.
    const arrival = { at };
    if (!call.builtIn) handling = await this.gate.handling(call.server, call.tool, arrival);
    this.judge(exchange, message, call, handling, arrival);
  }

  /** Nobody should be asked to vouch for a tool that went unlisted only because its server is out of reach. */
  private async failsForOutage(exchange: Exchange, { server, tool }: Call): Promise<boolean> {
    const { own, exchanges, toClient, options } = this.link;
    const { outage } = own;
    if (!outage || !(await this.gate.offers(server, [tool]))[0] || !exchanges.isOpen(exchange)) return false;
    const reply = new RawMessage(outage).with([["id"], toSource(writeJson(exchange.id))]);
    options.onRewrite?.(outage, reply);
    toClient.send(reply);
    exchanges.end(exchange, "not_sent");
    return true;
  }

  private judge(exchange: Exchange, message: ClientMessage, call: Call, handling: GateHandling, arrival?: Arrival) {
    const { link } = this;
    const { exchanges, known } = link;
    const { params, bytes } = message;
    const { requestState, inputResponses } = params;
    if (isJsonObject(inputResponses)) for (const answer of Object.values(inputResponses)) this.roots.note(answer);
    this.roots.applyTo(call);
    const continues = requestState !== undefined || inputResponses !== undefined;
    const { revision } = known;
    const observer = handling.observe;
    const options: AdmitOptions = {
      arrival,
      listed: call.builtIn ? undefined : known.digestOf(call.tool),
      continuation: continues ? continuationToken(requestState, inputResponses) : undefined,
      traceparent: traceparentIn(params._meta),
      observe: observer && (() => look(link, exchange, { call, params, observer })),
      onWait: observer && (() => exchanges.leaveLane(exchange)),
      onHold: (decision) => this.hold(exchange, call.tool, decision, bytes.length),
    };
    const finish = (admission: Admission) => {
      this.withGate--;
      if (observer) this.observed--;
      const needed = admission.handling?.observe;
      const lacksContext = needed !== undefined && !sameJson(needed, observer);
      const hasChanged = handling.pins && known.revision !== revision && known.digestOf(call.tool) !== options.listed;
      if (admission.decision.verdict !== "allow" || !(hasChanged || lacksContext))
        return this.settle(exchange, message, admission);
      // The tool or its policy changed while the call waited, so the allow was for another call.
      this.gate.report(admission, "not_sent");
      exchanges.holds.release(exchange);
      if (exchanges.isOpen(exchange)) this.judge(exchange, message, call, { ...handling, observe: needed });
    };
    this.withGate++;
    if (observer) this.observed++;
    void this.gate.admit(call, options).then((admission) => {
      const mayBeOutdated = known.revision !== revision && admission.decision.verdict === "allow";
      const listed = mayBeOutdated ? this.listFirst(call, message, handling) : undefined;
      if (listed) void listed.then(() => finish(admission));
      else finish(admission);
    });
  }

  private hold(exchange: Exchange, tool: string, decision: Decision, size: number): AbortSignal {
    const { exchanges, options } = this.link;
    const signal = exchanges.isOpen(exchange) ? exchanges.holds.begin(exchange, size) : undefined;
    if (!signal) return AbortSignal.abort();
    exchanges.leaveLane(exchange);
    options.onHold?.(tool, decision);
    return signal;
  }

  private settle(exchange: Exchange, { params, bytes }: ClientMessage, admission: Admission): void {
    const { exchanges, toServer, toClient, stopped } = this.link;
    const { id, method } = exchange;
    const allowed = admission.decision.verdict === "allow";
    const isOpen = exchanges.isOpen(exchange);
    if (allowed && isOpen && !stopped) {
      exchange.admission = admission;
      if (method === "tools/call") exchange.source = { tool: params.name as string, handling: admission.handling };
      exchange.forwarded = true;
      exchanges.holds.release(exchange);
      exchange.place ??= toServer.reserve();
      toServer.fill(exchange.place, bytes);
      return;
    }
    if (allowed) this.gate.report(admission, "not_sent");
    if (!isOpen) return;
    const decision = (allowed && stopped) || admission.decision;
    const asTask = method === "tools/call" && isJsonObject(params.task);
    toClient.send(asTask ? this.refusedTasks.refuse(id, decision) : refusalReply(id, method, decision));
    exchanges.end(exchange, "not_sent");
  }
}
