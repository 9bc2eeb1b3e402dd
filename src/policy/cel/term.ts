import type { Call } from "../../base/call.ts";
import type { Overload } from "./functions.ts";
import { mayBe, type Shape } from "./shape.ts";
import { type Kind, kindOf, nameKinds, type Value, type ValueOf } from "./values.ts";
import { Fault, work } from "./work.ts";

export type Run<Result = Value> = (call: Call) => Result;

/** A compiled part of an expression. */
export interface Term {
  run: Run;
  shape: Shape;
  /** Its source, in backticks. */
  shown: string;
  /** The first argument that it reads. */
  field: string | undefined;
  /** Whether it is that argument and nothing more. */
  isField?: boolean;
}

/** A mistake in an expression's text. */
export class ExpressionError extends Error {}

export function firstField(terms: readonly Term[]): string | undefined {
  return (terms.find(({ field }) => field && field !== "args") ?? terms.find(({ field }) => field))?.field;
}

function mismatch(term: Term, found: readonly Kind[], wanted: readonly Kind[]): string {
  return `${term.shown} is ${nameKinds(found)}, where ${nameKinds(wanted)} is needed`;
}

export function wrongKind(term: Term, value: Value, wanted: readonly Kind[]): Fault {
  return new Fault(mismatch(term, [kindOf(value)], wanted), term.field);
}

/** Refuses a term that can never be of a wanted kind. */
export function requireKinds(term: Term, wanted: readonly Kind[]): void {
  if (wanted.some((kind) => mayBe(term.shape, kind))) return;
  throw new ExpressionError(mismatch(term, term.shape.kinds ?? [], wanted));
}

/** Runs the term, and fails unless its value is of a wanted kind. */
export function typed<Wanted extends Kind>(term: Term, ...wanted: Wanted[]): Run<ValueOf[Wanted]> {
  requireKinds(term, wanted);
  const { run } = term;
  return (call) => {
    const value = run(call);
    if (!wanted.includes(kindOf(value) as Wanted)) throw wrongKind(term, value, wanted);
    return value as ValueOf[Wanted];
  };
}

/** Applies the overload that fits the operands' values. */
export function apply(overloads: readonly Overload[], operands: readonly Term[], shown: string): Term {
  let possible = overloads.filter(({ takes }) => takes.length === operands.length);
  if (possible.length === 0) throw new ExpressionError(`${shown} has the wrong number of arguments`);
  // The best-known operand goes first, so that `args.n > 5` blames `args.n`.
  const breadth = ({ shape }: Term) => (shape.kinds?.length ?? 10) + (shape.from?.length ? 0.5 : 0);
  for (const operand of operands.toSorted((a, b) => breadth(a) - breadth(b))) {
    const at = operands.indexOf(operand);
    requireKinds(operand, kindsAt(possible, at));
    possible = possible.filter(({ takes }) => mayBe(operand.shape, takes[at] as Kind));
  }
  const field = firstField(operands);
  const runs = operands.map(({ run }) => run);
  const run: Run = (call) => {
    work(1);
    const values: Value[] = [];
    for (const operand of runs) values.push(operand(call));
    const overload = choose(possible, values, operands);
    try {
      return overload.run(...values);
    } catch (error) {
      throw error instanceof Fault ? new Fault(`in ${shown}, ${error.message}`, field) : error;
    }
  };
  return { run, shown, field, shape: { kinds: possible.map(({ gives }) => gives) } };
}

function kindsAt(overloads: readonly Overload[], at: number): Kind[] {
  return overloads.map(({ takes }) => takes[at] as Kind);
}

function choose(overloads: readonly Overload[], values: readonly Value[], operands: readonly Term[]): Overload {
  let nearest = 0;
  for (const overload of overloads) {
    const fitting = fittingOperands(overload, values);
    if (fitting === values.length) return overload;
    nearest = Math.max(nearest, fitting);
  }
  const near = overloads.filter((overload) => fittingOperands(overload, values) === nearest);
  throw wrongKind(operands[nearest] as Term, values[nearest] as Value, kindsAt(near, nearest));
}

function fittingOperands({ takes }: Overload, values: readonly Value[]): number {
  let count = 0;
  while (count < values.length && takes[count] === kindOf(values[count] as Value)) count++;
  return count;
}
