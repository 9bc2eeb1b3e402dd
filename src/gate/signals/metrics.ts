import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { CODES, type Decision, VERDICTS } from "../../base/decision.ts";
import type { Backlog, Problems } from "./health.ts";

const SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
/** Sampling the event loop more often would keep an idle process awake. */
const LOOP_SAMPLING = 100;
/** Gauges named as if they were counters, which Prometheus's own check refuses. */
const MISNAMED = ["handles", "requests", "resources"].map((what) => `nodejs_active_${what}_total`);

export const POOLS = ["calls", "holds", "streams"] as const;
export type PoolName = (typeof POOLS)[number];

/** How things stand at the moment of a scrape. */
export interface Snapshot {
  problems: Problems;
  /** Absent if the store cannot say. */
  backlog: Backlog | undefined;
  draining: boolean;
  capacity: number;
  used: Record<PoolName, number>;
}

/** A sidecar's figures for Prometheus. Every label comes from a fixed list, so no caller can add a series or be named in one. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly decisions;
  private readonly violations;
  private readonly latency;
  private readonly failures;
  private readonly storeFailures;
  private readonly overloads;

  /** `errorCodes` are those that requests can fail with. */
  constructor(errorCodes: readonly string[]) {
    const registers = [this.registry];
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: LOOP_SAMPLING });
    for (const name of MISNAMED) this.registry.removeSingleMetric(name);
    this.decisions = this.counter("decisions", "Decisions, by verdict.", "verdict", VERDICTS);
    this.violations = this.counter("violations", "Decisions that listed this code.", "code", Object.keys(CODES));
    this.failures = this.counter("request_failures", "Requests that failed, by error code.", "code", errorCodes);
    this.overloads = this.counter("overloads", "Requests that found this pool full.", "pool", POOLS);
    this.storeFailures = new Counter({
      name: "gatelatch_store_failures_total",
      help: "Decisions and other requests that failed because of the store.",
      registers,
    });
    this.latency = new Histogram({
      name: "gatelatch_admit_duration_seconds",
      help: "From a call's arrival until it is answered or starts to wait for a person.",
      buckets: SECONDS,
      registers,
    });
  }

  get contentType(): string {
    return this.registry.contentType;
  }

  decided({ verdict, violations }: Decision): void {
    this.decisions.inc({ verdict });
    if (violations.length === 0) return;
    const codes = new Set(violations.map(({ code }) => code));
    for (const code of codes) this.violations.inc({ code });
    if (codes.has("store_unavailable")) this.storeFailures.inc();
  }

  admitted(milliseconds: number): void {
    this.latency.observe(milliseconds / 1000);
  }

  failed(code: string): void {
    this.failures.inc({ code });
    if (code === "store_unavailable") this.storeFailures.inc();
  }

  overloaded(pool: PoolName): void {
    this.overloads.inc({ pool });
  }

  /** In Prometheus's text format. */
  render(snapshot: Snapshot): Promise<string> {
    return Registry.merge([this.registry, gaugesOf(snapshot)]).metrics();
  }

  /** Every series starts at zero, because `rate` cannot see the first step of one that appears later. */
  private counter(name: string, help: string, label: string, values: readonly string[]): Counter {
    const registers = [this.registry];
    const counter = new Counter({ name: `gatelatch_${name}_total`, help, labelNames: [label], registers });
    for (const value of values) counter.inc({ [label]: value }, 0);
    return counter;
  }
}

function gaugesOf({ problems, backlog, draining, capacity, used }: Snapshot): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]) =>
    new Gauge({ name: `gatelatch_${name}`, help, labelNames, registers: [registry] });
  gauge("store_up", "1 if the store can be used.").set(Number(problems.store === undefined));
  gauge("policy_valid", "1 if the policy's files can be used.").set(Number(problems.policy === undefined));
  gauge("draining", "1 once this node has been told to stop.").set(Number(draining));
  gauge("pool_capacity", "Places in each pool.").set(capacity);
  const inUse = gauge("pool_used", "Places taken by calls in flight, held calls or streams.", "pool");
  for (const pool of POOLS) inUse.set({ pool }, used[pool]);
  if (backlog) {
    gauge("pending_requests", "Requests that wait for a person, on all nodes.").set(backlog.pending);
    gauge("oldest_pending_request_age_seconds", "How long the oldest has waited.").set(backlog.longest / 1000);
  }
  return registry;
}
