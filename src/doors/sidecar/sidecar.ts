import { setMaxListeners } from "node:events";
import { chmodSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { GatelatchError } from "../../base/errors.ts";
import { writeJson } from "../../base/json/write.ts";
import type { Arrival } from "../../gate/run-gate.ts";
import type { Caller, Desk } from "../../gate/served/desk.ts";
import { Recent } from "../../gate/served/recent.ts";
import { readBody } from "../http/body.ts";
import { bearerToken } from "../http/callers.ts";
import { type Listener, type ListenOptions, listen } from "../http/listen.ts";
import { HttpError, sendJson, UNCACHED } from "../http/reply.ts";
import { openExchange, type Setting, type Visit } from "./exchange.ts";
import { codeOf, isFailure, OVERLOADED, sendFailure, storeFailureIn } from "./failure.ts";
import { conform, fromBody, fromQuery } from "./input.ts";
import { Place } from "./load.ts";
import { Monitor } from "./monitor.ts";
import { BODY_LIMIT, CALL_LIMIT, type Route } from "./route.ts";
import { Router } from "./router.ts";

const MAX_CALLERS = 16_384;
/** One for each pool, and one for connections that are kept alive. */
const CONNECTIONS_A_PLACE = 4;
/** What is in flight gets this long to finish. Gatelatch's own clients wait no longer. */
const CLOSING_DEADLINE = 6000;

export type Door = Pick<ListenOptions, "address" | "tls" | "unsafePlain" | "publicUrls">;

/** Serves a table of routes: finds each request's route, checks its token and role, and reads its input. */
export class Sidecar {
  private readonly setting: Setting;
  private readonly router: Router;
  private readonly listeners: Listener[] = [];
  private readonly stopping = new AbortController();
  /** By token. This only lets a request in: each is checked again, afresh, before it does anything. */
  private readonly callers = new Recent<Caller>(MAX_CALLERS);
  private currentTurn: Promise<Arrival> | undefined;
  private unanswered = 0;
  private onAllAnswered: (() => void) | undefined;

  constructor(desk: Desk, routes: readonly Route[], monitor = new Monitor(desk)) {
    this.setting = { desk, monitor, stopping: this.stopping.signal, turn: this.turn };
    this.router = new Router([...routes, ...monitor.routes()]);
    setMaxListeners(0, this.stopping.signal);
  }

  /** Returns the URL. It may be called for several addresses. */
  async listen(door: Door): Promise<string> {
    const { address } = door;
    const connections = this.setting.monitor.load.capacity * CONNECTIONS_A_PLACE;
    const listener = await listen({ ...door, connections, handle: this.handle, refuse: sendFailure });
    this.listeners.push(listener);
    // As on loopback, any user may connect and the token decides. The folder's own mode can narrow that.
    if ("socket" in address && process.platform !== "win32") chmodSync(address.socket, 0o666);
    return listener.url;
  }

  /** Held calls get their `ask`, streams end, and the rest are answered. Returns how many the deadline cut off. */
  async close(deadline = CLOSING_DEADLINE): Promise<number> {
    this.setting.monitor.draining = true;
    const answered = new Promise<void>((resolve) => {
      this.onAllAnswered = resolve;
      if (this.unanswered === 0) resolve();
    });
    const cutOff = Promise.race([answered, sleep(deadline, undefined, { ref: false })]).then(() => this.unanswered);
    const closing = this.listeners.map((listener) => listener.close(cutOff));
    this.stopping.abort();
    await Promise.all(closing);
    return cutOff;
  }

  private readonly handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { monitor } = this.setting;
    const { method = "", url = "" } = request;
    const mark = url.indexOf("?");
    const path = mark < 0 ? url : url.slice(0, mark);
    let decides = false;
    let place: Place | undefined;
    this.unanswered++;
    this.lastIfDraining(response);
    try {
      const token = bearerToken(request.headers);
      const match = this.router.find(method, path);
      if (!match) {
        await this.authenticate(token);
        throw this.router.miss(path);
      }
      const { route, subject } = match;
      let answer: object | undefined;
      if (route.roles === "anyone") answer = await route.handle({ subject, request, response });
      else {
        decides = route.decides === true;
        // An operator's kill and a supervisor's heartbeat are needed most when there is no room.
        if (route.roles.includes("workload")) place = new Place(monitor.load, token ?? "");
        if (place?.moveTo("calls") === false) throw OVERLOADED;
        const query = mark < 0 ? "" : url.slice(mark);
        answer = await this.guard({ route, subject, query, request, response, place, began: performance.now() }, token);
      }
      // The metrics have counted it as a decision.
      const failure = decides && storeFailureIn(answer);
      if (failure) sendFailure(this.lastIfDraining(response), failure, true);
      else if (answer)
        sendJson(this.lastIfDraining(response), 200, writeJson(answer), method === "GET" ? UNCACHED : undefined);
    } catch (error) {
      if (!isFailure(error) || response.headersSent) throw error;
      if (error !== OVERLOADED) monitor.metrics.failed(codeOf(error));
      sendFailure(this.lastIfDraining(response), error, decides);
    } finally {
      if (response.writableEnded || response.destroyed) place?.leave();
      else response.once("close", () => place?.leave());
      if (--this.unanswered === 0) this.onAllAnswered?.();
    }
  };

  /** A token is remembered only for as long as the ledger confirms it at each use. */
  private async guard(visit: Visit, token: string | undefined): Promise<object | undefined> {
    let isConfirmed = false;
    try {
      const answer = await this.serve(visit, token);
      isConfirmed = !visit.route.checksCredential || (answer as { seq?: number } | undefined)?.seq !== undefined;
      return answer;
    } finally {
      if (!isConfirmed) this.callers.delete(token ?? "");
    }
  }

  private async serve(visit: Visit, token: string | undefined): Promise<object | undefined> {
    const { route, query, request, place } = visit;
    const caller = this.callers.get(token ?? "") ?? (await this.authenticate(token));
    if (!route.roles.includes(caller.role)) {
      await this.authenticate(token);
      throw new GatelatchError("forbidden", `This takes the role ${route.roles.join(" or ")}, not ${caller.role}.`);
    }
    const exchange = openExchange(this.setting, visit, caller);
    try {
      const limit = route.large ? CALL_LIMIT : BODY_LIMIT;
      const objection = place && ((size: number) => (place.growTo(size) ? undefined : OVERLOADED));
      const given = route.method === "GET" ? fromQuery(query) : fromBody(await readBody(request, limit, objection));
      if (route.method === "POST" && query.length > 1) throw new HttpError(400, "A POST takes a body, and no query.");
      exchange.input = conform(route.input, given);
    } catch (error) {
      if (error instanceof HttpError && error !== OVERLOADED) {
        await this.authenticate(token);
        await route.onUnreadable?.({ ...exchange, input: undefined }, error.message);
      }
      throw error;
    }
    // The credential may have been revoked since that look, or while the body was on its way.
    if (!route.checksCredential) await this.authenticate(token);
    return await route.handle(exchange);
  }

  /** The caller's next request then opens a new connection, which a balancer gives to another node. */
  private lastIfDraining(response: ServerResponse): ServerResponse {
    return this.setting.monitor.draining ? response.setHeader("connection", "close") : response;
  }

  private async authenticate(token: string | undefined): Promise<Caller> {
    if (token !== undefined) return this.callers.set(token, await this.setting.desk.authenticate(token));
    throw new GatelatchError(
      "unauthenticated",
      "Send a token as `Authorization: Bearer TOKEN`. `gatelatch credential issue` makes one.",
    );
  }

  private readonly turn = (): Promise<Arrival> => {
    this.currentTurn ??= new Promise((resolve) => {
      const arrival = { at: Date.now() };
      setImmediate(() => {
        this.currentTurn = undefined;
        resolve(arrival);
      });
    });
    return this.currentTurn;
  };
}
