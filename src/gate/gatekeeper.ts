import type { Decision } from "../base/decision.ts";
import { messageOf } from "../base/errors.ts";
import { type Settlement, settle } from "../ledger/admission.ts";
import { gateRow } from "../ledger/chain.ts";
import type { Entry } from "../ledger/entry.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import { nextTurn } from "../ledger/timers.ts";
import { type Resolver, systemResolver } from "./dns.ts";
import { failure } from "./failures.ts";
import { stateFolder } from "./home.ts";
import { LivePolicy } from "./live-policy.ts";
import type { News, Notifier } from "./notify/notifier.ts";
import { openLedger } from "./open-ledger.ts";
import { Outcomes } from "./outcomes.ts";
import { Watcher } from "./watcher.ts";

export interface GatekeeperOptions {
  /** The state folder. */
  home?: string | undefined;
  resolver?: Resolver | undefined;
  clock?: (() => number) | undefined;
}

/** A decision that this process has reached. A held call has one for its ask, and another for each new judgement. */
export interface Decided {
  /** The run's id. */
  run: string;
  /** Masked and cut short, as its record shows it. */
  shown: Entry["shown"];
  decision: Decision;
  /** Its record's number in the run's chain. A denial for `store_unavailable` has no record. */
  seq?: number | undefined;
  /** When the call arrived, by the ledger's clock. */
  arrivedAt: number;
  /** Milliseconds from the engine's judgement to the end of the commit, with fractions. */
  took: number;
}

/** What all the runs in one process share: the ledger, loaded policies and DNS answers. */
export class Gatekeeper {
  readonly home: string;
  readonly ledger: Ledger;
  readonly resolver: Resolver;
  readonly watcher: Watcher;
  readonly outcomes: Outcomes;
  private readonly policies = new Map<string, LivePolicy>();
  private readonly listeners: ((decided: Decided) => void)[] = [];
  private notifier: Promise<Notifier | undefined> | undefined;

  private constructor(home: string, ledger: Ledger, resolver: Resolver) {
    this.home = home;
    this.ledger = ledger;
    this.resolver = resolver;
    this.watcher = new Watcher(ledger);
    this.outcomes = new Outcomes(ledger);
  }

  static async open({
    home = stateFolder(),
    resolver = systemResolver(),
    clock,
  }: GatekeeperOptions = {}): Promise<Gatekeeper> {
    return new Gatekeeper(home, await openLedger(home, clock), resolver);
  }

  policy(origin: PolicyOrigin): LivePolicy {
    const key = JSON.stringify(origin);
    const policy = this.policies.get(key) ?? new LivePolicy(origin, this.home);
    this.policies.set(key, policy);
    return policy;
  }

  /** Calls that are ready in the same turn share one commit. */
  settle(entry: Entry): Promise<Settlement | undefined> {
    const settling = this.ledger.transactRoutine((tx, now) => settle(tx, entry, now));
    if (this.listeners.length > 0) this.tellListeners(entry, settling);
    return settling;
  }

  /** The listener runs in the asynchronous context of the call's `admit`, before that returns. It must not throw. */
  onDecision(listener: (decided: Decided) => void): void {
    this.listeners.push(listener);
  }

  /** Rejects with `store_unavailable` if a call could not be settled now. */
  async assertReady(): Promise<void> {
    await this.ledger.transact(gateRow);
  }

  /** Tells people of a new request, in the background. Most processes never need the code for it. */
  announce(news: News): void {
    this.notifier ??= nextTurn()
      .then(() => import("./notify/notifier.ts"))
      .then(({ Notifier }) => new Notifier(this.ledger))
      .catch((error) => void console.error(`gatelatch: Could not notify anyone: ${messageOf(error)}`));
    void this.notifier.then((notifier) => notifier?.add(news));
  }

  async close(): Promise<void> {
    this.watcher.close();
    await this.outcomes.flush();
    await (await this.notifier)?.close();
    await this.ledger.store.close();
  }

  private tellListeners({ run, shown, arrivedAt }: Entry, settling: Promise<Settlement | undefined>): void {
    const started = performance.now();
    const tell = (decision: Decision, seq?: number) => {
      const decided = { run, shown, decision, seq, arrivedAt, took: performance.now() - started };
      for (const listener of this.listeners) listener(decided);
    };
    settling.then(
      (settlement) => settlement && tell(settlement.decision, settlement.seq),
      (error) => tell(failure(error)),
    );
  }
}
