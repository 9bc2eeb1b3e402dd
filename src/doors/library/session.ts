import { setMaxListeners } from "node:events";
import { types } from "node:util";
import type { Call } from "../../base/call.ts";
import { type Decision, decide, denial } from "../../base/decision.ts";
import { DURATION_HINT, LONGEST_TIMER, parseDuration } from "../../base/duration.ts";
import { anySignal } from "../../gate/any-signal.ts";
import type { Connection, GivenPolicy } from "../../gate/connect.ts";
import { failure } from "../../gate/failures.ts";
import type { Admission, Handling, Outcome, RunGate } from "../../gate/run-gate.ts";
import { flushSpans, traced } from "../../gate/signals/tracing.ts";
import { interrupted } from "../mcp/replies.ts";
import { type CallDefaults, folderOf, freezeCall, isAbsentOrText, problemOf, readCall } from "./calls.ts";
import { contextReader } from "./context.ts";
import type { Listed } from "./pins.ts";
import { RefusedError } from "./refused-error.ts";
import { handled, maskingOf } from "./results.ts";
import { maskSteps } from "./steps.ts";
import type { AdmitOptions, Execution, GuardOptions, Observer, ToolCall } from "./types.ts";

const MAX_CONVERSATION = 200;

const CLOSED = "The gate has been closed.";
const BAD_WAIT = `\`wait\` takes milliseconds, or ${DURATION_HINT}.`;
const BAD_CONVERSATION = `\`conversation\` takes a text of 1 to ${MAX_CONVERSATION} characters.`;
const MOVED = "The process changed its working folder while this call was being judged. Send the call again.";

export interface RunOptions<Args = never> extends GuardOptions<Args> {
  /** For a body that can fail, or ask for input, without throwing. It gets the result, or a generator's last value. */
  conclude?: ((result: never) => { outcome: Outcome; continuation?: string | undefined }) | undefined;
  continuation?: string | undefined;
  listed?: Listed | undefined;
  /** Takes the place of the usual masking, for a result in which not every string is text. */
  mask?: ((result: never, handling: Handling | undefined) => Promise<unknown>) | undefined;
}

/** What stands behind one `Gate`. It leads to the ledger, so it is never handed out. */
export class Session {
  readonly gate: RunGate;
  readonly defaults: CallDefaults;
  private readonly connection: Connection;
  private readonly parent: Session | undefined;
  private readonly children = new Set<Session>();
  private readonly stopping = new AbortController();
  private readonly closing = new AbortController();
  /** Holds the process open while a call is, since its body may be waiting for nothing but its signal. */
  private readonly keepAlive = setInterval(() => {}, LONGEST_TIMER).unref();
  /** The joined signals of running bodies, which may be reachable from nothing else. */
  private readonly signals = new Set<AbortSignal>();
  /** The calls whose generators have been handed out, and not yet read. */
  private readonly unread = new Set<Admission>();
  private readonly dropped = new FinalizationRegistry((admission: Admission) => this.abandon(admission));
  private openCalls = 0;
  private stopped: Decision | undefined;
  private closed = false;
  private released: Promise<void> | undefined;

  private constructor(connection: Connection, gate: RunGate, defaults: CallDefaults, parent: Session | undefined) {
    this.gate = gate;
    this.defaults = defaults;
    this.connection = connection;
    this.parent = parent;
    parent?.children.add(this);
    setMaxListeners(0, this.stopping.signal, this.closing.signal);
  }

  static async open(connection: Connection, defaults: CallDefaults, parent?: Session): Promise<Session> {
    const session = new Session(connection, await traced(connection.gate), defaults, parent);
    try {
      parent?.assertOpen();
      const stop = await connection.gate.watchForStop();
      if (stop.aborted) session.stop(stop.reason);
      else stop.addEventListener("abort", () => session.stop(stop.reason));
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  async child(name: string, policy: GivenPolicy | undefined): Promise<Session> {
    this.assertOpen();
    return Session.open(await this.connection.child(name, policy), this.defaults, this);
  }

  async check(given: ToolCall): Promise<Decision> {
    if (this.closed) return closedDecision();
    try {
      return await this.connection.check(readCall(given, this.defaults));
    } catch (error) {
      return decide([denial("bad_request", "tool", problemOf(error))]);
    }
  }

  async admit(given: ToolCall, options: AdmitOptions): Promise<Admission> {
    if (this.closed) return { decision: closedDecision() };
    this.enter();
    try {
      const call = readCall(given, this.defaults);
      return await this.ask(call, call.args, options);
    } catch (error) {
      return { decision: await this.gate.refuse("(unreadable)", problemOf(error)) };
    } finally {
      this.leave();
    }
  }

  /** Admits a call and runs its body. Everything up to the first `await` happens before the caller gets control back. */
  async run<Args, Result>(
    tool: string,
    given: Args | undefined,
    body: (args: Args, execution: Execution) => Result,
    options: RunOptions<Args>,
  ): Promise<Awaited<Result>> {
    const { signal } = options;
    this.assertOpen();
    signal?.throwIfAborted();
    this.enter();
    try {
      let frozen: { call: Call; args: Args };
      try {
        frozen = freezeCall(tool, given, options, this.defaults);
      } catch (error) {
        throw this.refusal(await this.gate.refuse(tool, problemOf(error)));
      }
      const admission = await this.ask(frozen.call, frozen.args as object, options);
      if (admission.decision.verdict !== "allow") {
        if (admission.decision.retry !== "never") signal?.throwIfAborted();
        throw this.refusal(admission.decision);
      }
      if (frozen.call.cwd !== folderOf(options.cwd, this.defaults)) {
        this.gate.report(admission, "not_sent");
        throw this.refusal(await this.gate.refuse(tool, MOVED));
      }
      this.assertMayStart(admission, signal);
      const joined = signal && anySignal([this.stopping.signal, signal]);
      if (joined) this.signals.add(joined);
      try {
        const result = await body(frozen.args, { signal: joined ?? this.stopping.signal });
        if (isAsyncGenerator(result)) {
          const followed = this.follow(result, admission, joined, options);
          this.dropped.register(followed, admission);
          await followed.next();
          return followed as Awaited<Result>;
        }
        const conclusion = options.conclude?.(result as never);
        const { handling } = admission;
        const masked = options.mask ? await options.mask(result as never, handling) : handled(result, handling);
        this.gate.report(admission, conclusion?.outcome ?? "ok", conclusion?.continuation);
        return masked as Awaited<Result>;
      } catch (error) {
        this.gate.report(admission, this.outcomeOfFailure(signal));
        throw this.failure(handled(error, admission.handling));
      } finally {
        if (joined) this.signals.delete(joined);
      }
    } finally {
      this.leave();
    }
  }

  /** Does not wait for running bodies, since one of them may be the caller. The last to finish lets go of the store. */
  async close(): Promise<void> {
    this.closed = true;
    this.closing.abort();
    await Promise.all([...this.children].map((child) => child.close()));
    if (this.openCalls === 0) await this.release();
  }

  private ask(call: Call, args: object, options: RunOptions): Promise<Admission> {
    const { signal, wait, onHold, continuation, conversation, listed } = options;
    const refuse = async (problem: string) => ({ decision: await this.gate.refuse(call.tool, problem) });
    const beginHold = (decision: Decision) => {
      // A copy, since the gate goes on to act on the original.
      onHold?.(structuredClone(decision));
      return this.closing.signal;
    };
    const longest = typeof wait === "string" ? parseDuration(wait) : wait;
    if (wait !== undefined && typeof longest !== "number") return refuse(BAD_WAIT);
    if (!isAbsentOrText(conversation) || (conversation?.length ?? 0) > MAX_CONVERSATION)
      return refuse(BAD_CONVERSATION);
    const observe = options.observe && contextReader(options.observe as Observer<object>, call, args);
    const admit = (listed?: string | null) =>
      this.gate.admit(call, { signal, wait: longest, onHold: beginHold, continuation, conversation, observe, listed });
    return listed ? listed(this.gate, call.server).then(admit, (error) => ({ decision: failure(error) })) : admit();
  }

  /**
   * A generator's work starts when it is first read, and ends with its last value. The first step is `run`'s to take,
   * since a generator that is ended before it has begun runs no `finally`.
   */
  private async *follow(
    steps: AsyncGenerator,
    admission: Admission,
    signal: AbortSignal | undefined,
    { conclude }: RunOptions,
  ): AsyncGenerator {
    this.unread.add(admission);
    try {
      yield;
      this.assertOpen();
      this.unread.delete(admission);
    } finally {
      this.abandon(admission);
    }
    this.assertMayStart(admission, signal);
    this.enter();
    if (signal) this.signals.add(signal);
    let outcome: Outcome = "cancelled";
    try {
      let last: unknown;
      const result = yield* maskSteps(steps, maskingOf(admission.handling), (value) => {
        last = value;
      });
      outcome = conclude?.(last as never).outcome ?? "ok";
      return result;
    } catch (error) {
      outcome = this.outcomeOfFailure(signal);
      throw this.failure(error);
    } finally {
      if (signal) this.signals.delete(signal);
      this.gate.report(admission, outcome);
      this.leave();
    }
  }

  private abandon(admission: Admission): void {
    if (this.unread.delete(admission)) this.gate.report(admission, "not_sent");
  }

  private assertMayStart(admission: Admission, signal: AbortSignal | undefined): void {
    if (!this.stopped && !signal?.aborted) return;
    this.gate.report(admission, "not_sent");
    throw this.stopped ? this.refusal(this.stopped) : signal?.reason;
  }

  private assertOpen(): void {
    if (this.closed) throw this.refusal(closedDecision());
  }

  private outcomeOfFailure(signal: AbortSignal | undefined): Outcome {
    return this.stopped || signal?.aborted ? "cancelled" : "error";
  }

  /** Libraries each turn an abort into an error of their own, and the caller must still learn that the run is over. */
  private failure(cause: unknown): unknown {
    return this.stopped ? this.refusal(interrupted(this.stopped), { cause }) : cause;
  }

  private refusal(decision: Decision, options?: ErrorOptions): RefusedError {
    return new RefusedError(decision, this.gate.run, options);
  }

  private stop(decision: Decision): void {
    this.stopped = decision;
    this.stopping.abort(this.refusal(interrupted(decision)));
  }

  private enter(): void {
    if (this.openCalls++ === 0) this.keepAlive.ref();
  }

  private leave(): void {
    if (--this.openCalls > 0) return;
    this.keepAlive.unref();
    // Nobody is left to tell of a failure, and whoever opens the store next will meet it.
    if (this.closed) this.release().catch(() => {});
  }

  private release(): Promise<void> {
    clearInterval(this.keepAlive);
    for (const admission of this.unread) this.abandon(admission);
    this.parent?.children.delete(this);
    this.released ??= this.connection.close().finally(this.parent ? undefined : flushSpans);
    return this.released;
  }
}

function isAsyncGenerator(value: unknown): value is AsyncGenerator {
  return typeof value === "object" && types.isGeneratorObject(value) && Symbol.asyncIterator in value;
}

function closedDecision(): Decision {
  return decide([{ ...denial("store_unavailable", "run", CLOSED), retry: "never" }]);
}
