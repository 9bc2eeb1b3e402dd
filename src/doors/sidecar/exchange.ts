import type { IncomingMessage, ServerResponse } from "node:http";
import type { Call } from "../../base/call.ts";
import type { Arrival } from "../../gate/run-gate.ts";
import type { Caller, Desk, Target } from "../../gate/served/desk.ts";
import { traceparentIn } from "../../gate/signals/traceparent.ts";
import type { AdmissionSpan } from "../../gate/signals/tracer.ts";
import type { Place } from "./load.ts";
import type { Monitor } from "./monitor.ts";
import type { Exchange, GuardedRoute } from "./route.ts";

/** What all of a sidecar's exchanges share. */
export interface Setting {
  desk: Desk;
  monitor: Monitor;
  stopping: AbortSignal;
  turn(): Promise<Arrival>;
}

/** A request that has found its route. */
export interface Visit {
  route: GuardedRoute;
  subject: string;
  query: string;
  request: IncomingMessage;
  response: ServerResponse;
  /** Absent for what is never refused for load. */
  place: Place | undefined;
  /** On the clock of `performance.now`. */
  began: number;
}

export function openExchange(setting: Setting, visit: Visit, caller: Caller): Exchange<unknown> {
  const { desk, monitor, stopping, turn } = setting;
  const { route, subject, request, response, place, began } = visit;
  let span: AdmissionSpan | undefined;
  let isTiming = false;
  const stopTiming = () => {
    if (isTiming) monitor.metrics.admitted(performance.now() - began);
    isTiming = false;
  };
  const beginSpan = (call: Call) => {
    const { params } = exchange.input as { params?: { _meta?: unknown } };
    return monitor.tracer?.begin(call, traceparentIn(request.headers) ?? traceparentIn(params?._meta), "server");
  };
  const exchange: Exchange<unknown> = {
    desk,
    caller,
    subject,
    input: undefined,
    request,
    response,
    turn,
    isLeaving: () => stopping.aborted,
    ended() {
      stopTiming();
      span?.held();
      const hasRoom = place?.moveTo(route.produces === "text/event-stream" ? "streams" : "holds") ?? true;
      return hasRoom ? endOf(response, stopping) : AbortSignal.abort();
    },
    async traced(call, admit, target) {
      isTiming = true;
      span = monitor.tracer && beginSpan(call);
      const answer = await admit();
      if ("needs" in answer) return answer;
      stopTiming();
      span?.end(desk.openGate(caller, target ?? (exchange.input as Target))?.run, {
        decision: answer,
        seq: answer.seq,
      });
      return answer;
    },
  };
  return exchange;
}

function endOf(response: ServerResponse, stopping: AbortSignal): AbortSignal {
  if (stopping.aborted || response.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  const end = () => {
    stopping.removeEventListener("abort", end);
    controller.abort();
  };
  stopping.addEventListener("abort", end);
  response.once("close", end);
  return controller.signal;
}
