import { writeSync } from "node:fs";
import type { Decision } from "../../base/decision.ts";
import { formatDuration, LONGEST_TIMER } from "../../base/duration.ts";
import { GatelatchError } from "../../base/errors.ts";
import { JsonError, parseJson } from "../../base/json/parse.ts";
import { isJsonObject, type JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import { explain } from "../../gate/explain.ts";
import type { Dialect } from "./dialect.ts";
import { readInput } from "./input.ts";

/** Time is kept back from the host's limit, for this process to start before the clock does and to answer. */
const LONGEST_MARGIN = 10_000;
const SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"] as const;

const sinceStart = () => process.uptime() * 1000;

/**
 * This process's side of one question from a host. A host runs the tool if its hook crashes or is late, so from the
 * moment that this is made, every way of ending but `pass` blocks the call.
 */
export class Exchange {
  /** Words an error for the model, with no secret in it. The code that masks one takes this place once it is loaded. */
  describe = describeBlindly;
  private dialect: Dialect;
  private limit: number;
  private timer: NodeJS.Timeout | undefined;
  private answered = false;
  private verdict: (() => never) | undefined;
  private readonly isPost: boolean;

  /** After the tool, only its result can be blocked. */
  constructor(dialect: Dialect, isPost: boolean) {
    this.isPost = isPost;
    this.dialect = dialect;
    this.limit = dialect.timeout;
    process.prependListener("uncaughtException", (error) => this.fail(error));
    process.on("exit", () => this.answered || this.fail(failure("It ended without an answer.")));
    for (const signal of SIGNALS) process.on(signal, () => this.fail(failure(`It was stopped by ${signal}.`)));
  }

  /** Says who is asking, and how many milliseconds they will wait. */
  expect(dialect: Dialect, limit: number): void {
    this.dialect = dialect;
    this.limit = limit;
    clearTimeout(this.timer);
    const late = () => failure(`It had no answer within the host's limit of ${formatDuration(limit)}. Try again.`);
    this.timer = setTimeout(
      () => (this.verdict ? this.verdict() : this.fail(late())),
      Math.min(limit - this.margin / 2 - sinceStart(), LONGEST_TIMER),
    );
  }

  /** How long a call may still wait for a person. */
  get patience(): number {
    return Math.max(0, this.limit - this.margin - sinceStart());
  }

  async read(): Promise<JsonObject> {
    const bytes = await readInput();
    try {
      const payload = parseJson(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
      if (isJsonObject(payload)) return payload;
    } catch (error) {
      throw failure(`The host's input cannot be read: ${error instanceof JsonError ? error.message : "not UTF-8"}.`);
    }
    throw failure("The host's input is not a JSON object.");
  }

  /** Gives the answer to send if time runs out while the gate is closing, as a slow notification can make it. */
  prepare(verdict: () => never): void {
    this.verdict = verdict;
  }

  answer(decision: Decision): never {
    return decision.verdict === "allow" ? this.pass() : this.block(explain(decision));
  }

  pass(): never {
    const { pass } = this.dialect;
    if (pass && !this.isPost) writeSync(1, `${JSON.stringify(pass)}\n`);
    return this.end(0);
  }

  /** A result can be larger than a pipe takes at once. */
  async replace(answer: object): Promise<never> {
    await new Promise((resolve) => process.stdout.write(`${writeJson(answer)}\n`, resolve));
    return this.end(0);
  }

  block(reason: string): never {
    const text = reason.toWellFormed();
    const refusal = this.isPost ? { decision: "block", reason: text } : this.dialect.denial(text);
    for (const [descriptor, line] of [JSON.stringify(refusal), text].entries()) {
      try {
        writeSync(descriptor + 1, `${line}\n`);
      } catch {
        // The other stream and the exit code still say it.
      }
    }
    return this.end(2);
  }

  fail(error: unknown): never {
    const advice = "Tell your user, and do not look for a way round it.";
    const what = this.isPost
      ? "This call ran, but Gatelatch could not check its result."
      : "Gatelatch could not judge this call, and so refused it.";
    return this.block(`${what} ${this.describe(error)}\n${advice}`);
  }

  private get margin(): number {
    return Math.min(this.limit / 3, LONGEST_MARGIN);
  }

  private end(code: number): never {
    this.answered = true;
    process.exit(code);
  }
}

function failure(message: string): GatelatchError {
  return new GatelatchError("refused", message);
}

/** Any message but this file's own could hold a secret. */
function describeBlindly(error: unknown): string {
  if (error instanceof GatelatchError) return error.message;
  const { code, name } = Object(error) as NodeJS.ErrnoException;
  return `It could not start (${code ?? name}). Install it again.`;
}
