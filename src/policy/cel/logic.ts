import type { Call } from "../../base/call.ts";
import { itemShape, listShape, mayBe, type Shape } from "./shape.ts";
import { firstField, type Run, type Term, typed } from "./term.ts";
import { keysOf, type Value } from "./values.ts";
import { Fault, work } from "./work.ts";

export const LOOPS = ["all", "exists", "exists_one", "filter", "map"];

/** A loop's variable. Evaluation is synchronous, so one cell serves every call. */
export interface Variable {
  term: Term;
  cell: { value: Value };
}

/** `||` when `decisive` is true, and `&&` when it is false. A decisive side wins even if the other fails. */
export function either(left: Term, right: Term, decisive: boolean, shown: string): Term {
  const [first, second] = [typed(left, "bool"), typed(right, "bool")];
  const run: Run = (call) => {
    work(1);
    const outcome = attempt(first, call);
    if (outcome === decisive) return decisive;
    if (!(outcome instanceof Fault)) return second(call);
    if (attempt(second, call) === decisive) return decisive;
    throw outcome;
  };
  return { run, shown, field: firstField([left, right]), shape: { kinds: ["bool"] } };
}

function attempt(test: Run<boolean>, call: Call): boolean | Fault {
  try {
    return test(call);
  } catch (error) {
    if (error instanceof Fault) return error;
    throw error;
  }
}

/** The variable that stands for each item of a list, or each key of an object. */
export function variableOver({ shape, field }: Term, name: string): Variable {
  const cell: Variable["cell"] = { value: null };
  const item: Shape = mayBe(shape, "list") ? itemShape(shape) : { kinds: ["string"] };
  const each = mayBe(shape, "map") ? { ...item, keyOf: shape.from } : item;
  return { cell, term: { run: () => cell.value, shape: each, shown: `\`${name}\``, field } };
}

/** `over.all(x, test)` and the other loops. Only `map` may have two parts: a test, then a result. */
export function loop(name: string, over: Term, { term, cell }: Variable, parts: Term[], shown: string): Term {
  const collection = typed(over, "list", "map");
  const itemsOf = (call: Call): Value[] => {
    const value = collection(call);
    // Sorted, so that the order in which keys were sent changes nothing.
    return Array.isArray(value) ? value : keysOf(value).sort();
  };
  const field = firstField([over, ...parts]);
  const result = name === "map" ? (parts.at(-1) as Term) : term;
  const test = name === "map" && parts.length === 1 ? () => true : typed(parts[0] as Term, "bool");
  if (name === "all" || name === "exists") {
    const decisive = name === "exists";
    const run: Run = (call) => {
      let fault: Fault | undefined;
      for (cell.value of itemsOf(call)) {
        work(1);
        const outcome = attempt(test, call);
        if (outcome === decisive) return decisive;
        if (outcome instanceof Fault) fault ??= outcome;
      }
      if (fault) throw fault;
      return !decisive;
    };
    return { run, shown, field, shape: { kinds: ["bool"] } };
  }
  const collect: Run<Value[]> = (call) => {
    const results: Value[] = [];
    for (cell.value of itemsOf(call)) {
      work(2);
      if (test(call)) results.push(result.run(call));
    }
    return results;
  };
  if (name !== "exists_one") return { run: collect, shown, field, shape: listShape(result.shape) };
  return { run: (call) => collect(call).length === 1, shown, field, shape: { kinds: ["bool"] } };
}
