import { setMaxListeners } from "node:events";
import { chmodSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { GatelatchError } from "../../base/errors.ts";
import { writeJson } from "../../base/json/write.ts";
import type { Arrival } from "../../gate/run-gate.ts";
import type { Caller, Desk } from "../../gate/served/desk.ts";
import { readBody } from "../http/body.ts";
import { bearerToken } from "../http/callers.ts";
import { type Listener, type ListenOptions, listen } from "../http/listen.ts";
import { HttpError, sendJson } from "../http/reply.ts";
import { isFailure, sendFailure } from "./failure.ts";
import { conform, fromBody, fromQuery } from "./input.ts";
import { BODY_LIMIT, CALL_LIMIT, type Exchange, type GuardedRoute, type Route } from "./route.ts";
import { Router } from "./router.ts";

/** How long a look at a token lets requests in. Each is checked again, afresh, before it does anything. */
const TOKEN_MEMORY = 20;
const UNCACHED = { "cache-control": "no-store" };

/** Serves a table of routes: finds each request's route, checks its token and role, and reads its input. */
export class Sidecar {
  private readonly desk: Desk;
  private readonly router: Router;
  private readonly listeners: Listener[] = [];
  private readonly stopping = new AbortController();
  private readonly callers = new Map<string | undefined, Promise<Caller>>();
  private currentTurn: Promise<Arrival> | undefined;

  constructor(desk: Desk, routes: readonly Route[]) {
    this.desk = desk;
    this.router = new Router(routes);
    setMaxListeners(0, this.stopping.signal);
  }

  /** Returns the URL. It may be called for several addresses. */
  async listen({ address, tls }: Pick<ListenOptions, "address" | "tls">): Promise<string> {
    const listener = await listen({ address, tls, handle: this.handle, refuse: sendFailure });
    this.listeners.push(listener);
    // As on loopback, any user may connect and the token decides. The folder's own mode can narrow that.
    if ("socket" in address && process.platform !== "win32") chmodSync(address.socket, 0o666);
    return listener.url;
  }

  /** Held calls get their `ask`, and streams end. */
  async close(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.listeners.map((listener) => listener.close()));
  }

  private readonly handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { method = "", url = "" } = request;
    const mark = url.indexOf("?");
    const path = mark < 0 ? url : url.slice(0, mark);
    let decides = false;
    try {
      const match = this.router.find(method, path);
      if (!match) {
        await this.authenticate(request);
        throw this.router.miss(path);
      }
      const { route, subject } = match;
      decides = route.roles !== "anyone" && route.decides === true;
      const answer = await (route.roles === "anyone"
        ? route.handle({ subject, request, response })
        : this.guard(route, subject, mark < 0 ? "" : url.slice(mark), request, response));
      if (answer) sendJson(response, 200, writeJson(answer), method === "GET" ? UNCACHED : undefined);
    } catch (error) {
      if (!isFailure(error) || response.headersSent) throw error;
      sendFailure(response, error, decides);
    }
  };

  private async guard(
    route: GuardedRoute,
    subject: string,
    query: string,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<object | undefined> {
    const caller = await this.recognise(request);
    if (!route.roles.includes(caller.role)) {
      throw new GatelatchError("forbidden", `This takes the role ${route.roles.join(" or ")}, not ${caller.role}.`);
    }
    const { desk, turn } = this;
    const ended = () => this.endOf(response);
    const exchange: Exchange<unknown> = { desk, caller, subject, input: undefined, request, response, turn, ended };
    try {
      const limit = route.large ? CALL_LIMIT : BODY_LIMIT;
      const given = route.method === "GET" ? fromQuery(query) : fromBody(await readBody(request, limit));
      if (route.method === "POST" && query.length > 1) throw new HttpError(400, "A POST takes a body, and no query.");
      exchange.input = conform(route.input, given);
    } catch (error) {
      if (error instanceof HttpError) await route.onUnreadable?.({ ...exchange, input: undefined }, error.message);
      throw error;
    }
    // The credential may have been revoked since that look, or while the body was on its way.
    if (!route.checksCredential) await this.authenticate(request);
    return await route.handle(exchange);
  }

  private async authenticate({ headers }: IncomingMessage): Promise<Caller> {
    const token = bearerToken(headers);
    if (token !== undefined) return this.desk.authenticate(token);
    throw new GatelatchError(
      "unauthenticated",
      "Send a token as `Authorization: Bearer TOKEN`. `gatelatch credential issue` makes one.",
    );
  }

  private recognise(request: IncomingMessage): Promise<Caller> {
    const { authorization } = request.headers;
    let caller = this.callers.get(authorization);
    if (!caller) {
      caller = this.authenticate(request);
      if (this.callers.size === 0) setTimeout(() => this.callers.clear(), TOKEN_MEMORY).unref();
      this.callers.set(authorization, caller);
    }
    return caller;
  }

  private readonly turn = (): Promise<Arrival> => {
    this.currentTurn ??= new Promise((resolve) => {
      const arrival = { at: this.desk.keeper.ledger.clock() };
      setImmediate(() => {
        this.currentTurn = undefined;
        resolve(arrival);
      });
    });
    return this.currentTurn;
  };

  private endOf(response: ServerResponse): AbortSignal {
    const { signal: stopping } = this.stopping;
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
}
