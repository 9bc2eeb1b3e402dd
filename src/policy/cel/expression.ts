import type { Call } from "../../base/call.ts";
import { MAX_DECIMAL_DIGITS } from "../../base/decimal.ts";
import type { ArgumentData } from "../data.ts";
import { compileExpression } from "./compile.ts";
import { toDecimalText } from "./numbers.ts";
import type { KeyPath } from "./shape.ts";
import { type Run, type Term, typed } from "./term.ts";
import { Fault, startWork, TooMuchWork } from "./work.ts";

export { ExpressionError } from "./term.ts";

/** Why an expression has no value for a call. */
export interface Failure {
  field: string;
  /** A clause that says what is wrong and how to put it right. It quotes none of the call's values. */
  reason: string;
}

export interface Expression<Result extends boolean | string> {
  /** Its source for a message: in backticks, on one line and cut when long. */
  shown: string;
  /** The first argument that it reads, or `tool`. */
  field: string;
  /** Every key of the arguments that it names. */
  mentions: readonly KeyPath[];
  evaluate(call: Call): Result | Failure;
}

type Arguments = readonly ArgumentData[] | undefined;

export async function compileWhen(text: string, args: Arguments): Promise<Expression<boolean>> {
  const { term, mentions } = await compileExpression(text, args);
  return expression(term, mentions, typed(term, "bool"));
}

/** Its result is exact decimal text, and never negative. */
export async function compileAmount(text: string, args: Arguments): Promise<Expression<string>> {
  const { term, mentions } = await compileExpression(text, args);
  const number = typed(term, "number");
  return expression(term, mentions, (call) => {
    const amount = toDecimalText(number(call));
    if (!amount) throw new Fault(`${term.shown} has over ${MAX_DECIMAL_DIGITS} digits before or after the point`);
    if (amount[0] === "-") throw new Fault(`${term.shown} is negative. Send zero or more`);
    return amount;
  });
}

function expression<Result extends boolean | string>(term: Term, mentions: KeyPath[], run: Run<Result>) {
  const field = term.field ?? "tool";
  const evaluate = (call: Call): Result | Failure => {
    startWork();
    try {
      return run(call);
    } catch (error) {
      if (error instanceof Fault) return { field: error.field ?? field, reason: error.message };
      if (error instanceof TooMuchWork) return { field, reason: error.message };
      throw error;
    }
  };
  return { shown: term.shown, field, mentions, evaluate };
}
