import type {
  AndOr,
  Case,
  CompoundList,
  For,
  Function as FunctionNode,
  If,
  ParsedScript,
  Pipeline,
  PipelineNode,
  Select,
  Statement,
  TestExpression,
} from "unbash";
import { simpleCommand } from "./command.ts";
import { type Effects, TooIntricate } from "./effects.ts";
import { isName } from "./environment.ts";
import { isSpokenFor } from "./execute.ts";
import { provenByEither } from "./history.ts";
import { applyRedirects } from "./redirects.ts";
import type { Shell } from "./shell.ts";
import { isReadable, PIPED, textOf, unknown, type Value } from "./value.ts";
import { Expansion } from "./words.ts";
import { distinct, either, keeping, keyOf, merged, type Outcome, type World, worldsOf } from "./world.ts";

type Node = PipelineNode | AndOr | CompoundList;
type Worlds = readonly World[];

const MAX_DEPTH = 100;
/** After this many rounds of a loop, whatever keeps changing is given up as unknown. */
const EXACT_ROUNDS = 3;

/** Follows a script through every branch, without running anything. */
export class Interpreter implements Shell {
  readonly effects: Effects;
  private readonly parse: (source: string) => ParsedScript;
  private readonly uncalled = new Map<FunctionNode, World>();
  private readonly calling = new Set<FunctionNode>();
  /** For each loop and function that is open, the worlds that may jump out of it. */
  private readonly jumps: World[][] = [];
  private traps: Value[] = [];
  private depth = 0;

  constructor(effects: Effects, parse: (source: string) => ParsedScript) {
    this.effects = effects;
    this.parse = parse;
  }

  /** A function that is never called here may be called later, in a shell that lives on. */
  finish(): void {
    for (const [node, world] of this.uncalled)
      this.run(node.body, { ...world, parameters: undefined, inFunction: true });
  }

  nested<T>(step: () => T): T {
    if (++this.depth > MAX_DEPTH) throw new TooIntricate();
    const result = step();
    this.depth--;
    return result;
  }

  source(text: Value, world: World): Outcome {
    if (!isReadable(text))
      this.effects.unclear(text.text, "is a command that is only known once it runs. Write it out.");
    this.effects.spend(text.text.length >> 2);
    // The parser's time grows with the square of the here-documents on one line.
    for (const line of text.text.split("\n")) this.effects.spend((line.split("<<").length - 1) ** 2 / 50);
    return this.script(this.parse(text.text), world);
  }

  script(script: ParsedScript, world: World): Outcome {
    const outcome = this.nested(() => this.list(script.commands, [world]));
    const [error] = script.errors ?? [];
    if (error?.message.includes("nesting")) throw new TooIntricate();
    if (error) this.effects.unclear(error.message, "stops this command from being read as Bash. Mend its syntax.");
    return outcome;
  }

  call(node: FunctionNode, words: readonly Value[], world: World): Outcome {
    if (this.calling.has(node)) {
      this.effects.unclear(node.name.value, "is a function that calls itself. Write a loop.");
      return either([world]);
    }
    this.uncalled.delete(node);
    this.calling.add(node);
    const parameters = [unknown("$0"), ...words.slice(1)];
    const worlds = this.catchingJumps(() => worldsOf(this.run(node.body, { ...world, parameters, inFunction: true })));
    this.calling.delete(node);
    const leave = (inner: World) =>
      keeping(
        { ...inner, parameters: world.parameters, inFunction: world.inFunction },
        ({ scoped }) => scoped !== "local",
      );
    return either(worlds.map(leave));
  }

  trap(text: Value, world: World): void {
    this.traps.push(text);
    this.springTraps([world]);
  }

  jump(world: World): void {
    for (const open of this.jumps) open.push(world);
  }

  private springTraps(worlds: Worlds): void {
    const { traps } = this;
    this.traps = [];
    for (const text of traps) {
      for (const world of worlds) {
        if (worldsOf(this.source(text, world)).every((after) => keyOf(after) === keyOf(world))) continue;
        this.effects.unclear(
          text.text,
          "is a trap that changes the shell's state at an unknown time. Run it directly.",
        );
      }
    }
    this.traps = traps;
  }

  private catchingJumps(step: () => Worlds): World[] {
    this.jumps.push([]);
    const worlds = step();
    return distinct([...worlds, ...(this.jumps.pop() ?? [])]);
  }

  /** Code that no world reaches is judged all the same, in the worlds of `otherwise`. */
  private each(node: Node, worlds: Worlds, otherwise: Worlds = [], input?: Value): Outcome {
    const outcomes = (worlds.length > 0 ? worlds : otherwise).map((world) => this.run(node, world, input));
    if (outcomes.length === 1) return outcomes[0] as Outcome;
    return { ...combined(outcomes), proves: provenByEither(outcomes) };
  }

  /** Follows what runs only once these milestones have been reached. */
  private assuming(reached: Outcome["proves"], step: () => Outcome): Outcome {
    const { assured } = this.effects;
    if (reached) this.effects.assured = [...assured, ...reached];
    const outcome = step();
    this.effects.assured = assured;
    return outcome;
  }

  private list(statements: readonly Statement[], start: Worlds, input?: Value): Outcome {
    let outcome = either(start);
    let worlds = start;
    for (const { command, background } of statements) {
      const next = worldsOf(outcome);
      if (next.length > 0) worlds = next;
      outcome = this.each(command, worlds, [], statements.length === 1 ? input : undefined);
      if (background) outcome = either(worlds);
    }
    return statements.length === 1 ? outcome : { ...outcome, output: undefined };
  }

  private run(node: Node, world: World, input?: Value): Outcome {
    this.effects.spend(20 + world.variables.size + world.functions.size + ((world.folder?.length ?? 0) >> 3));
    const expansion = new Expansion(this, world);
    const outcome = this.nested(() => this.step(node, expansion, input));
    expansion.refuseSecret();
    if (this.traps.length > 0) this.springTraps(worldsOf(outcome).filter((after) => after !== world));
    return outcome;
  }

  private step(node: Node, expansion: Expansion, input: Value | undefined): Outcome {
    const { world } = expansion;
    switch (node.type) {
      case "Command":
        return simpleCommand(this, node, world, input);
      case "CompoundList":
        return this.list(node.commands, [world], input);
      case "BraceGroup":
        return this.run(node.body, world, input);
      case "Subshell":
      case "Coproc": {
        if (node.type === "Coproc" && node.name) expansion.assign(node.name.value, unknown(node.name.text));
        const { output, proves } = this.run(node.body, world);
        return { ...either([expansion.world], output), proves: node.type === "Subshell" ? proves : undefined };
      }
      case "AndOr":
        return this.andOr(node, world);
      case "Pipeline":
        return this.pipeline(node, world, input);
      case "Redirected": {
        const streams = applyRedirects(this.effects, expansion, node.redirects, input);
        const { ok, failed, proves } = this.run(node.command, expansion.world, streams.input);
        return { ok, failed: [...failed, expansion.world], proves };
      }
      case "If":
        return this.branches(node, world);
      case "Case":
        return this.cases(node, expansion);
      case "For":
      case "Select":
        return this.forEach(node, expansion);
      case "While":
        return this.loop([world], (worlds) => {
          const tested = worldsOf(this.each(node.clause, worlds, [], input));
          const { sips } = this.effects;
          const ended = worldsOf(this.each(node.body, tested, worlds));
          if (input?.found && this.effects.sips > sips) {
            this.effects.unclear(
              "while",
              "has a body that takes bytes from its list of files. Give that command its own input.",
            );
          }
          return [...tested, ...ended];
        });
      case "ArithmeticFor":
        for (const part of [node.initialize, node.test, node.update]) expansion.arithmetic(part);
        return this.loop([expansion.world], (worlds) =>
          worldsOf(this.each(node.body, worlds)).map((after) => {
            const again = new Expansion(this, after);
            for (const part of [node.update, node.test]) again.arithmetic(part);
            return again.world;
          }),
        );
      case "ArithmeticCommand":
        expansion.arithmetic(node.expression);
        return either([expansion.world]);
      case "TestCommand":
        this.test(node.expression, expansion);
        return either([expansion.world]);
      case "Function":
        return this.define(node, world);
    }
  }

  private andOr({ commands, operators }: AndOr, world: World): Outcome {
    let { ok, failed, proves } = this.run(commands[0] as Node, world);
    for (const [index, command] of commands.slice(1).entries()) {
      const needsSuccess = operators[index] === "&&";
      const next = this.assuming(needsSuccess ? proves : undefined, () =>
        this.each(command, needsSuccess ? ok : failed, [world]),
      );
      if (!needsSuccess) proves = provenByEither([{ proves }, next]);
      else if (next.proves) proves = [...new Set([...(proves ?? []), ...next.proves])];
      ok = distinct(needsSuccess ? next.ok : [...ok, ...next.ok]);
      failed = distinct(needsSuccess ? [...failed, ...next.failed] : next.failed);
    }
    return { ok, failed, proves };
  }

  private pipeline({ commands, prefixes, operators }: Pipeline, world: World, input: Value | undefined): Outcome {
    let last = either([world]);
    for (const [index, command] of commands.entries()) {
      last = this.run(command, world, index === 0 ? input : (operators[index - 1] === "|" && last.output) || PIPED);
    }
    const isNegated = prefixes.filter(({ type }) => type === "Negation").length % 2 === 1;
    if (commands.length < 2) return isNegated ? { ok: last.failed, failed: last.ok } : last;
    // Zsh runs the last command in the shell itself, and Bash in a copy.
    const worlds = distinct([world, ...worldsOf(last)]);
    return { ...either(worlds, last.output), proves: isNegated ? undefined : last.proves };
  }

  private branches(node: If, world: World): Outcome {
    const outcomes: Outcome[] = [];
    let untaken: Worlds = [world];
    for (const branch of [node, ...node.elif]) {
      const { ok, failed, proves } = this.each(branch.clause, untaken, [world]);
      outcomes.push(this.assuming(proves, () => this.each(branch.then, ok, [world])));
      untaken = failed;
    }
    return combined([...outcomes, node.else ? this.each(node.else, untaken, [world]) : either(untaken)]);
  }

  private cases({ word, items }: Case, expansion: Expansion): Outcome {
    for (const each of [word, ...items.flatMap(({ pattern }) => pattern)]) expansion.single(each);
    const outcomes = [either([expansion.world])];
    let entering = [expansion.world];
    for (const { body, terminator = ";;" } of items) {
      const outcome = this.each(body, entering);
      outcomes.push(outcome);
      if (terminator !== ";;") entering = distinct([...entering, ...worldsOf(outcome)]);
    }
    return combined(outcomes);
  }

  private forEach({ type, name, wordlist, body }: For | Select, expansion: Expansion): Outcome {
    const given = wordlist?.flatMap((word) => expansion.fields(word)) ?? expansion.world.parameters?.slice(1);
    const items = type === "For" && given?.length ? given : [unknown(`$${name.value}`)];
    let worlds = [expansion.world];
    for (const item of items) {
      const round = (entering: Worlds) => {
        const bound = entering.map((world) => {
          const inner = new Expansion(this, world);
          inner.assign(name.value, item.splits && item.kind !== "unknown" ? item : { ...item, splits: undefined });
          return inner.world;
        });
        return worldsOf(this.each(body, distinct(bound)));
      };
      const entering = worlds;
      worlds =
        item.kind === "literal" ? this.catchingJumps(() => round(entering)) : worldsOf(this.loop(entering, round));
      if (worlds.length === 0) worlds = entering;
    }
    return either(worlds);
  }

  /** Follows a body that runs any number of times, until another round would show nothing new. */
  private loop(start: Worlds, round: (worlds: Worlds) => Worlds): Outcome {
    let worlds = start;
    for (let count = 1; ; count++) {
      const entering = worlds;
      const all = distinct([...entering, ...this.catchingJumps(() => round(entering))]);
      worlds = count < EXACT_ROUNDS ? all : merged(all);
      const known = new Set(entering.map(keyOf));
      // A second round meets the links that the first has made.
      if ((count > 1 || this.effects.changes.length === 0) && worlds.every((world) => known.has(keyOf(world)))) {
        return either(worlds);
      }
    }
  }

  private test(node: TestExpression, expansion: Expansion): void {
    if (node.type === "TestUnary") {
      const { secret } = expansion;
      const operand = expansion.single(node.operand);
      if (/^-[nz]$/.test(node.operator) && !this.effects.isTraced) expansion.secret = secret;
      if (node.operator === "-v" && !isName(textOf(operand))) expansion.operand(operand);
    } else if (node.type === "TestBinary") {
      const sides = [expansion.single(node.left), expansion.single(node.right)];
      if (/^-(?:eq|ne|lt|le|gt|ge)$/.test(node.operator)) for (const side of sides) expansion.operand(side);
    } else {
      const inner =
        node.type === "TestLogical" ? node.operands : [node.type === "TestNot" ? node.operand : node.expression];
      for (const each of inner) this.nested(() => this.test(each, expansion));
    }
  }

  private define(node: FunctionNode, world: World): Outcome {
    const name = node.name.value;
    if (isSpokenFor(name, this.effects.subject.policy.shell)) {
      this.effects.unclear(name, "is a function that would stand in for a program in later commands. Rename it.");
    }
    const defined = { ...world, functions: new Map(world.functions).set(name, node) };
    this.uncalled.set(node, defined);
    return either([defined]);
  }
}

function combined(outcomes: readonly Outcome[]): Outcome {
  return { ok: distinct(outcomes.flatMap(({ ok }) => ok)), failed: distinct(outcomes.flatMap(({ failed }) => failed)) };
}
