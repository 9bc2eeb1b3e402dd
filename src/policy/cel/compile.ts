import { type ASTNode, Environment, ParseError } from "@marcbachmann/cel-js";
import { readNumber } from "../../base/json/value.ts";
import { closest } from "../../base/suggest.ts";
import { shorten } from "../../base/text.ts";
import type { ArgumentData } from "../data.ts";
import { Access } from "./access.ts";
import { FUNCTIONS, METHODS, OPERATORS, type Overload } from "./functions.ts";
import { either, LOOPS, loop, variableOver } from "./logic.ts";
import { compilePattern } from "./pattern.ts";
import { eitherShape, type KeyPath, listShape, type Shape, shapeOfArguments } from "./shape.ts";
import { apply, ExpressionError, firstField, type Run, type Term, typed } from "./term.ts";
import { type Kind, kindOf, TypeName, type Value, type ValueMap } from "./values.ts";
import { Fault, work } from "./work.ts";

const MAX_SHOWN = 120;
/** The parser's limit on depth does not count a run of operators, and the stack cannot hold a much longer one. */
const MAX_CHAIN = 500;
const TOO_LONG = `it has over ${MAX_CHAIN} operators in a row. Use \`in\` with a list, or several rules`;
const TYPES: Record<string, Kind> = {
  bool: "bool",
  double: "number",
  string: "string",
  list: "list",
  map: "map",
  null_type: "null",
};

type Scope = ReadonlyMap<string, Term>;

let parser: Environment | undefined;

/**
 * The library only parses. Its evaluator rounds numbers, backtracks in `matches()` and sets no limit on work, so the
 * tree is checked and turned into closures here. Throws an `ExpressionError` for a mistake in the text.
 */
export async function compileExpression(
  text: string,
  args: readonly ArgumentData[] | undefined,
): Promise<{ term: Term; mentions: KeyPath[] }> {
  const compiler = new Compiler(text);
  const term = await compiler.compile(parse(text), variables(args));
  return { term, mentions: compiler.access.mentions };
}

function parse(text: string): ASTNode {
  parser ??= new Environment({ limits: { maxAstNodes: 5000, maxDepth: 100 } });
  try {
    return parser.parse(text).ast;
  } catch (error) {
    if (error instanceof RangeError) throw new ExpressionError(TOO_LONG);
    if (!(error instanceof ParseError)) throw error;
    const at = error.range?.start ?? 0;
    const slip = /^(?:=|&|\||and\b|or\b)/i.test(text.slice(at)) ? ". Write `==`, `&&` and `||`" : "";
    throw new ExpressionError(`it is not valid CEL at character ${at + 1}: ${error.summary}${slip}`);
  }
}

function variables(args: readonly ArgumentData[] | undefined): Scope {
  const optionalText: Shape = { kinds: ["string", "null"] };
  const entry = (name: string, shape: Shape, run: Run): [string, Term] => {
    const isField = name === "args";
    return [name, { run, shape, shown: `\`${name}\``, field: isField ? name : undefined, isField }];
  };
  return new Map([
    entry("args", shapeOfArguments(args), (call) => call.args),
    entry("tool", { kinds: ["string"] }, (call) => call.tool),
    entry("server", optionalText, (call) => call.server ?? null),
    entry("cwd", optionalText, (call) => call.cwd ?? null),
    entry("context", {}, (call) => call.context ?? {}),
  ]);
}

class Compiler {
  readonly access = new Access();
  private readonly text: string;
  private depth = 0;

  constructor(text: string) {
    this.text = text;
  }

  async compile(node: ASTNode, scope: Scope): Promise<Term> {
    if (++this.depth > MAX_CHAIN) throw new ExpressionError(TOO_LONG);
    const term = await this.termOf(node, scope);
    this.depth--;
    return term;
  }

  private async termOf(node: ASTNode, scope: Scope): Promise<Term> {
    const shown = this.show(node);
    const one = (part: ASTNode) => this.compile(part, scope);
    const all = <Parts extends ASTNode[]>(parts: Parts) => this.compileAll(parts, scope);
    switch (node.op) {
      case "value":
        return constant(this.literal(node), shown);
      case "id":
        return variable(node.args, scope, shown);
      case ".":
      case ".?":
        return this.access.member(await one(node.args[0]), node.args[1], shown);
      case "[]":
      case "[?]": {
        const [holder, key] = await all(node.args);
        const written = this.written(node.args[1]);
        if (typeof written === "string") return this.access.member(holder, written, shown);
        return this.access.index(holder, key, typeof written === "number" ? written : undefined, shown);
      }
      case "==":
      case "!=":
        return this.access.equal(...(await all(node.args)), node.op === "==", shown);
      case "in": {
        const written = this.written(node.args[0]);
        return this.access.within(...(await all(node.args)), typeof written === "string" ? written : undefined, shown);
      }
      case "||":
      case "&&":
        return either(...(await all(node.args)), node.op === "||", shown);
      case "?:":
        return choice(...(await all(node.args)), shown);
      case "list":
        return list(await all(node.args), shown);
      case "map":
        return map(await all(node.args.flat()), shown);
      case "call":
        return this.call(...node.args, scope, shown);
      case "rcall":
        return this.method(...node.args, scope, shown);
      default: {
        const operands = await all([node.args].flat());
        const term = apply(OPERATORS[node.op] as Overload[], operands, shown);
        // Joined lists still hold the same arguments.
        const { from, texts } = eitherShape(node.op === "+" ? operands.map(({ shape }) => shape) : []);
        return { ...term, shape: { ...term.shape, from, texts } };
      }
    }
  }

  private async compileAll<Parts extends ASTNode[]>(parts: Parts, scope: Scope) {
    const terms: Term[] = [];
    for (const part of parts) terms.push(await this.compile(part, scope));
    return terms as { [At in keyof Parts]: Term };
  }

  private async call(name: string, parts: ASTNode[], scope: Scope, shown: string): Promise<Term> {
    const [first, ...rest] = parts;
    if (name === "has") {
      if (first?.op !== "." || rest.length > 0) throw new ExpressionError("`has` takes a field, as in `has(args.x)`");
      return this.access.has(await this.compile(first.args[0], scope), first.args[1], shown);
    }
    if (name === "matches" && first) return this.method(name, first, rest, scope, shown);
    if (name === "dyn" && first && rest.length === 0) {
      const term = await this.compile(first, scope);
      return { ...term, shape: { ...term.shape, kinds: undefined } };
    }
    if (Object.hasOwn(METHODS, name) && !Object.hasOwn(FUNCTIONS, name)) {
      throw new ExpressionError(`\`${name}\` goes after a value, as in \`args.x.${name}(…)\``);
    }
    return apply(overloadsOf(name, FUNCTIONS, ["has"]), await this.compileAll(parts, scope), shown);
  }

  private async method(name: string, on: ASTNode, parts: ASTNode[], scope: Scope, shown: string): Promise<Term> {
    const receiver = await this.compile(on, scope);
    const [first, ...rest] = parts;
    if (name === "matches") return matches(receiver, rest.length === 0 ? this.written(first) : undefined, shown);
    if (!LOOPS.includes(name)) {
      const overloads = overloadsOf(name, METHODS, ["matches", ...LOOPS]);
      return apply(overloads, [receiver, ...(await this.compileAll(parts, scope))], shown);
    }
    if (first?.op !== "id" || rest.length === 0 || rest.length > (name === "map" ? 2 : 1)) {
      throw new ExpressionError(`\`${name}\` takes a name and an expression, as in \`args.items.${name}(x, x > 1)\``);
    }
    const each = variableOver(receiver, first.args);
    return loop(name, receiver, each, await this.compileAll(rest, new Map(scope).set(first.args, each.term)), shown);
  }

  /** The node's value, if it is a literal. */
  private written(node: ASTNode | undefined): Value | undefined {
    return node?.op === "value" ? this.literal(node) : undefined;
  }

  private literal(node: Extract<ASTNode, { op: "value" }>): Value {
    const { args: value } = node;
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (value instanceof Uint8Array) throw new ExpressionError("JSON holds no bytes. Use a string");
    // The parser has rounded a fraction, so its digits are read again.
    return readNumber(typeof value === "number" ? this.text.slice(node.start, node.end) : String(value.valueOf()));
  }

  private show({ start, end }: ASTNode): string {
    const source = balanced(this.text.slice(start, end)).replace(/\s+/g, " ");
    return `\`${shorten(source, MAX_SHOWN)}\``;
  }
}

/** A node's range leaves out the brackets around its first and last operands. */
function balanced(source: string): string {
  let [depth, lowest] = [0, 0];
  for (const [token] of source.matchAll(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()]/g)) {
    if (token === "(") depth++;
    if (token === ")") lowest = Math.min(lowest, --depth);
  }
  return "(".repeat(-lowest) + source + ")".repeat(depth - lowest);
}

function constant(value: Value, shown: string): Term {
  const texts = typeof value === "string" ? [value] : undefined;
  return { run: () => value, shape: { kinds: [kindOf(value)], texts }, shown, field: undefined };
}

function variable(name: string, scope: Scope, shown: string): Term {
  const known = scope.get(name);
  if (known) return known;
  if (Object.hasOwn(TYPES, name)) return constant(new TypeName(TYPES[name] as Kind), shown);
  if (name === "int") throw new ExpressionError("every number's type is `double`. For a whole one, test `x % 1 == 0`");
  const isArgument = scope.get("args")?.shape.members?.has(name);
  const meant = (isArgument ? undefined : closest(name, [...scope.keys(), "true", "false", "null"])) ?? `args.${name}`;
  throw new ExpressionError(`there is no variable ${shown}. Did you mean \`${meant}\`, or the string \`"${name}"\`?`);
}

function overloadsOf(name: string, table: Record<string, Overload[]>, others: string[]): Overload[] {
  if (Object.hasOwn(table, name)) return table[name] as Overload[];
  const known = [...Object.keys(table), ...others];
  const meant = /^len(?:gth)?$/.test(name) ? "size" : closest(name, known);
  const advice = meant ? `Did you mean \`${meant}\`?` : `There are ${known.map((each) => `\`${each}\``).join(", ")}`;
  throw new ExpressionError(`there is no function \`${name}\`. ${advice}`);
}

async function matches(subject: Term, source: Value | undefined, shown: string): Promise<Term> {
  if (typeof source !== "string") throw new ExpressionError("`matches` takes one pattern, written out in quotes");
  const text = typed(subject, "string");
  const pattern = await compilePattern(source, "re2").catch((error) => {
    throw error instanceof Fault
      ? new ExpressionError(`the pattern in ${shown} is not valid: ${error.message}`)
      : error;
  });
  return { run: (call) => pattern.test(text(call)), shape: { kinds: ["bool"] }, shown, field: subject.field };
}

function choice(condition: Term, ifTrue: Term, ifFalse: Term, shown: string): Term {
  const test = typed(condition, "bool");
  return {
    run: (call) => (test(call) ? ifTrue.run(call) : ifFalse.run(call)),
    shape: eitherShape([ifTrue.shape, ifFalse.shape]),
    shown,
    field: firstField([ifTrue, ifFalse, condition]),
  };
}

function list(items: Term[], shown: string): Term {
  const run: Run = (call) => {
    work(items.length);
    return items.map((item) => item.run(call));
  };
  return { run, shape: listShape(eitherShape(items.map(({ shape }) => shape))), shown, field: firstField(items) };
}

/** `parts` holds each key followed by its value. */
function map(parts: Term[], shown: string): Term {
  const entries = parts.flatMap((key, at) =>
    at % 2 ? [] : { key: typed(key, "string"), value: parts[at + 1] as Term },
  );
  const run: Run = (call) => {
    work(parts.length * 5);
    const members: ValueMap = Object.fromEntries(entries.map(({ key, value }) => [key(call), value.run(call)]));
    if (Object.keys(members).length < entries.length) throw new Fault(`${shown} has the same key twice`);
    return members;
  };
  return { run, shape: { kinds: ["map"] }, shown, field: firstField(parts) };
}
