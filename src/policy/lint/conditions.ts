import { type ASTNode, parse } from "@marcbachmann/cel-js";
import { type Json, readNumber } from "../../base/json/value.ts";
import type { ArgumentData } from "../data.ts";
import { compileSchema } from "../json-schema/schema.ts";

// A comparison with a literal splits a field's values into a few classes. Trying one value from each class, in every
// combination, settles a condition made of such comparisons. Any other part of it may be true and may be false.

type Literal = string | number | boolean | null;
/** A value for each top-level argument; `undefined` is one that was not sent. */
type Sample = ReadonlyMap<string, Json | undefined>;
/** A condition that fails to evaluate is neither. */
type Outcome = { mayHold: boolean; mayFail: boolean };
type Formula = (sample: Sample) => Outcome;

const MAX_SAMPLES = 20_000;
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
/** The keywords that, like a comparison, treat all the values of a class alike. */
const SPLITTING = ["type", "enum", "const", ...BOUNDS];
const UNKNOWN: Outcome = { mayHold: true, mayFail: true };
const ERROR: Outcome = { mayHold: false, mayFail: false };
const known = (holds: boolean): Outcome => ({ mayHold: holds, mayFail: !holds });

/** False only if it is proved that no call which fits `declared` makes `when` true while `unless` is not. */
export async function canHold(when: string, declared: readonly ArgumentData[], unless = "false"): Promise<boolean> {
  const literals = new Map<string, Literal[]>();
  const condition = new Translator(when, literals).formula(parse(when).ast);
  const exception = new Translator(unless, literals).formula(parse(unless).ast);
  let samples: Sample[] = [new Map()];
  for (const [field, compared] of literals) {
    const own = declared.filter(({ name }) => name === field);
    const values = await valuesOf(compared, own);
    if (values === undefined || samples.length * values.length > MAX_SAMPLES) return true;
    samples = samples.flatMap((sample) => values.map((value) => new Map(sample).set(field, value)));
  }
  return samples.some((sample) => condition(sample).mayHold && exception(sample).mayFail);
}

/** One value from each class that the schemas accept, or undefined if doubles cannot tell the classes apart. */
async function valuesOf(compared: Literal[], declared: ArgumentData[]): Promise<(Json | undefined)[] | undefined> {
  const schemas = declared.map(({ schema = {} }) => Object.entries(schema).filter(([key]) => SPLITTING.includes(key)));
  const keywords = schemas.flat();
  if (keywords.some(([key, value]) => BOUNDS.includes(key) && typeof value !== "number")) return undefined;
  const named = [...compared, ...keywords.flatMap(([key, value]) => (key === "enum" ? (value as Json[]) : [value]))];
  const numbers = [...new Set([0, ...named.filter((value) => typeof value === "number")])].sort((a, b) => a - b);
  if (numbers.some((number) => Math.abs(number) > 1e12 || number !== Number(number.toPrecision(13)))) return undefined;
  const around = numbers.flatMap((number, index) => {
    const next = Math.min(numbers[index + 1] ?? number + 1, Math.floor(number) + 1);
    return [Math.ceil(number) - 1, Math.floor(number) + 1, (number + next) / 2];
  });
  const lowest = Math.floor(numbers[0] as number) - 0.5;
  const unnamedText = `${named.filter((value) => typeof value === "string").join("")}.`;
  let values = [...new Set<Json>([...named, ...numbers, ...around, lowest, unnamedText, true, false, null, [], {}])];
  for (const entries of schemas) {
    const { validate } = await compileSchema(Object.fromEntries(entries));
    values = values.filter((value) => validate(value, "").length === 0);
  }
  return declared.every(({ optional }) => optional) ? [...values, undefined] : values;
}

/** Turns a condition into a formula, and notes the literals that each field is compared with. */
class Translator {
  private readonly text: string;
  private readonly literals: Map<string, Literal[]>;

  constructor(text: string, literals: Map<string, Literal[]>) {
    this.text = text;
    this.literals = literals;
  }

  formula(node: ASTNode): Formula {
    switch (node.op) {
      case "&&":
        return both(this.formula(node.args[0]), this.formula(node.args[1]));
      case "||":
        return anyOf(node.args.map((part) => this.formula(part)));
      case "!_":
        return not(this.formula(node.args));
      case "==":
      case "<":
      case "<=":
        return this.comparison(node.op, node.args[0], node.args[1]);
      case "!=":
        return not(this.comparison("==", node.args[0], node.args[1]));
      case ">":
        return this.comparison("<", node.args[1], node.args[0]);
      case ">=":
        return this.comparison("<=", node.args[1], node.args[0]);
      case "in": {
        const [item, list] = node.args;
        return list.op === "list" ? anyOf(list.args.map((each) => this.comparison("==", item, each))) : () => UNKNOWN;
      }
      case "call": {
        const [name, [argument]] = node.args;
        const read = name === "has" && argument ? this.operand(argument) : undefined;
        return (sample) => (read ? known(read(sample) !== undefined) : UNKNOWN);
      }
      default: {
        const read = this.operand(node);
        return (sample) => (read ? truthOf(read(sample)) : UNKNOWN);
      }
    }
  }

  private comparison(operator: "==" | "<" | "<=", left: ASTNode, right: ASTNode): Formula {
    const literal = [this.literal(left), this.literal(right)].find((value) => value !== undefined);
    const [first, second] = [this.operand(left, literal), this.operand(right, literal)];
    if (!first || !second || literal === undefined) return () => UNKNOWN;
    if (operator !== "==" && typeof literal !== "number") return () => UNKNOWN;
    return (sample) => {
      const [a, b] = [first(sample), second(sample)];
      if (a === undefined || b === undefined) return ERROR;
      if (operator === "==") return known(a === b);
      if (typeof a !== "number" || typeof b !== "number") return ERROR;
      return known(operator === "<" ? a < b : a <= b);
    };
  }

  /** Reads a literal or `args.NAME`; undefined for anything else. */
  private operand(node: ASTNode, comparedWith: Literal = null): ((sample: Sample) => Json | undefined) | undefined {
    const literal = this.literal(node);
    if (literal !== undefined) return () => literal;
    if (node.op !== "." || node.args[0].op !== "id" || node.args[0].args !== "args") return undefined;
    const field = node.args[1];
    this.literals.set(field, [...(this.literals.get(field) ?? []), comparedWith]);
    return (sample) => sample.get(field);
  }

  private literal(node: ASTNode): Literal | undefined {
    if (node.op === "-_") {
      const number = this.literal(node.args);
      return typeof number === "number" ? -number : undefined;
    }
    if (node.op !== "value") return undefined;
    const { args: value } = node;
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    const number = readNumber(
      typeof value === "number" ? this.text.slice(node.start, node.end) : String(value.valueOf()),
    );
    return typeof number === "number" ? number : undefined;
  }
}

function truthOf(value: Json | undefined): Outcome {
  return typeof value === "boolean" ? known(value) : ERROR;
}

function not(formula: Formula): Formula {
  return (sample) => {
    const { mayHold, mayFail } = formula(sample);
    return { mayHold: mayFail, mayFail: mayHold };
  };
}

function anyOf(formulas: Formula[]): Formula {
  return (sample) => {
    const outcomes = formulas.map((formula) => formula(sample));
    return { mayHold: outcomes.some(({ mayHold }) => mayHold), mayFail: outcomes.every(({ mayFail }) => mayFail) };
  };
}

function both(a: Formula, b: Formula): Formula {
  return not(anyOf([not(a), not(b)]));
}
