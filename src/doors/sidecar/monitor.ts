import type { ServerResponse } from "node:http";
import * as v from "valibot";
import type { Desk } from "../../gate/served/desk.ts";
import { Health } from "../../gate/signals/health.ts";
import { type Logger, textLogger } from "../../gate/signals/logger.ts";
import { Metrics, type PoolName } from "../../gate/signals/metrics.ts";
import type { Tracer } from "../../gate/signals/tracer.ts";
import { type Address, isLocal } from "../http/address.ts";
import { type Listener, listen } from "../http/listen.ts";
import { HttpError, sendJson, UNCACHED } from "../http/reply.ts";
import { FAILURES, sendFailure } from "./failure.ts";
import { Load } from "./load.ts";
import { type Route, route } from "./route.ts";
import { nothing } from "./shapes.ts";

const DEFAULT_CAPACITY = 4096;
/** An overload is logged no more often than this. */
const QUIET = 10_000;

export interface MonitorOptions {
  /** Places in each pool. */
  capacity?: number | undefined;
  log?: Logger;
  tracer?: Tracer | undefined;
}

/** What a sidecar knows of its own state, and the ways in which it tells operators. */
export class Monitor {
  readonly metrics = new Metrics(Object.keys(FAILURES));
  readonly load: Load;
  readonly tracer: Tracer | undefined;
  /** Set when the node has been told to stop. */
  draining = false;
  private readonly health: Health;
  private readonly log: Logger;
  private wasReady = true;
  private quietUntil = 0;

  constructor(
    { keeper, policy }: Desk,
    { capacity = DEFAULT_CAPACITY, log = textLogger, tracer }: MonitorOptions = {},
  ) {
    this.health = new Health(keeper, policy);
    this.load = new Load(capacity, (pool) => this.overloaded(pool));
    this.log = log;
    this.tracer = tracer;
    keeper.onDecision(({ decision }) => this.metrics.decided(decision));
  }

  /** For the sidecar's own addresses, which agents can reach. */
  routes(): Route[] {
    return [
      {
        method: "GET",
        path: "/readyz",
        summary: "Say whether calls should be sent here.",
        roles: "anyone",
        output: v.looseObject({ ok: v.boolean() }),
        handle: ({ response }) => this.sendReadiness(response),
      },
      route({
        method: "GET",
        path: "/metrics",
        summary: "Give figures for Prometheus.",
        roles: ["operator"],
        input: nothing,
        output: v.string(),
        handle: ({ response }) => this.sendMetrics(response),
      }),
    ];
  }

  /** An address that tells counts and changes nothing. It takes no token, so that a scraper need not hold one that can approve. */
  listen(address: Address): Promise<Listener> {
    return listen({
      address,
      unsafePlain: true,
      // Probes and scrapers know a node by names and addresses that it cannot foresee.
      anyHost: !isLocal(address),
      refuse: sendFailure,
      handle: async ({ method, url = "" }, response) => {
        const path = method === "GET" || method === "HEAD" ? url.split("?", 1)[0] : undefined;
        if (path === "/healthz") return sendJson(response, 200, '{"ok":true}', UNCACHED);
        if (path === "/readyz") return this.sendReadiness(response);
        if (path === "/metrics") return this.sendMetrics(response);
        throw new HttpError(404, "This address answers only GET /healthz, /readyz and /metrics.");
      },
    });
  }

  /** The reasons go to the log alone, since they name files and hosts. */
  private async sendReadiness(response: ServerResponse): Promise<undefined> {
    const { store, policy } = await this.problems();
    const parts = { store: store === undefined, policy: policy === undefined, draining: this.draining };
    const ok = parts.store && parts.policy && !parts.draining;
    sendJson(response, ok ? 200 : 503, JSON.stringify({ ok, ...parts }), UNCACHED);
  }

  private async sendMetrics(response: ServerResponse): Promise<undefined> {
    const { metrics, load, draining } = this;
    const [problems, backlog] = await Promise.all([this.problems(), this.health.backlog().catch(() => undefined)]);
    const text = await metrics.render({ problems, backlog, draining, capacity: load.capacity, used: load.used() });
    response.writeHead(200, { "content-type": metrics.contentType, ...UNCACHED }).end(text);
  }

  private async problems(): ReturnType<Health["problems"]> {
    const problems = await this.health.problems();
    const problem = problems.store ?? problems.policy;
    if (this.wasReady && problem !== undefined) this.log("error", "not_ready", problem);
    if (!this.wasReady && problem === undefined) this.log("info", "ready", "Calls can be decided again.");
    this.wasReady = problem === undefined;
    return problems;
  }

  private overloaded(pool: PoolName): void {
    this.metrics.overloaded(pool);
    if (performance.now() < this.quietUntil) return;
    this.quietUntil = performance.now() + QUIET;
    this.log("warn", "overloaded", `There is no room for more ${pool}. Add a node, or raise --capacity.`);
  }
}
