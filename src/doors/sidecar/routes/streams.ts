import * as v from "valibot";
import { writeJson } from "../../../base/json/write.ts";
import { followGate, followRun } from "../../../gate/served/news.ts";
import { EventStream } from "../../http/event-stream.ts";
import { type Exchange, type Route, route } from "../route.ts";
import { about, nothing, target } from "../shapes.ts";

type Send = (event: string, data: object, last: boolean) => void;

/** The stream opens with its first event, so that a failure before then still gets its own status. */
async function stream({ response, ended }: Exchange<unknown>, follow: (send: Send) => Promise<() => void>) {
  let events: EventStream | undefined;
  const unfollow = await follow((event, data, last) => {
    events ??= new EventStream(response);
    events.send(writeJson(data), { event });
    if (last) events.end();
  });
  const finish = () => {
    unfollow();
    response.end();
  };
  const signal = ended();
  if (signal.aborted) finish();
  else signal.addEventListener("abort", finish);
  return undefined;
}

export const streamRoutes = (): Route[] => [
  route({
    method: "GET",
    path: "/v1/events",
    summary: "Follow the whole gate.",
    roles: ["operator"],
    input: nothing,
    produces: "text/event-stream",
    output: about(
      "`request` (a waiting call, as /v1/requests lists it), `settled` ({ id }), `change` ({}), " +
        "`records` ({ position }), and `end` ({ message }) when the credential no longer holds.",
      v.string(),
    ),
    handle: (exchange) =>
      stream(exchange, (send) =>
        followGate(exchange.desk, exchange.caller, ({ event, data }) => send(event, data, event === "end")),
      ),
  }),
  route({
    method: "GET",
    path: "/v1/watch",
    summary: "Follow the caller's own run, to learn when work in flight must stop.",
    roles: ["workload", "supervisor"],
    input: v.strictObject(target),
    produces: "text/event-stream",
    output: about(
      "`run` events: `stop` (a decision) once work must stop; `due` ({ in, stop }), the stop that comes in that many " +
        "milliseconds unless there is other news; `offers`, which changes when /v1/offers may have.",
      v.string(),
    ),
    handle: (exchange) =>
      stream(exchange, (send) =>
        followRun(exchange.desk, exchange.caller, exchange.input, (news) => send("run", news, news.stop !== undefined)),
      ),
  }),
];
