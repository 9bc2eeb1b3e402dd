import type { Assignment, Command } from "unbash";
import type { Effects } from "./effects.ts";
import { assign, importsAnyway } from "./environment.ts";
import { execute } from "./execute.ts";
import { applyRedirects } from "./redirects.ts";
import type { Shell } from "./shell.ts";
import { EMPTY, join, literal, PIPED, textOf, unknown, type Value } from "./value.ts";
import { Expansion } from "./words.ts";
import { either, keeping, type Outcome, variableOf, type World, withVariable } from "./world.ts";

/** Follows one simple command: its words, redirections and assignments, and then the program or function. */
export function simpleCommand(shell: Shell, node: Command, start: World, piped: Value | undefined): Outcome {
  const { effects } = shell;
  const expansion = new Expansion(shell, start);
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
    word.type === "Word" ? expansion.fields(word) : join(literal(`${word.name}=`), assignedValue(expansion, word)),
  );
  const { input, printsPlainly } = applyRedirects(
    effects,
    expansion,
    node.redirects,
    piped && expansion.ranCommand ? PIPED : piped,
  );
  const before = expansion.world;
  const assignments = node.prefix.filter((each) => each.type === "Assignment");
  for (const assignment of assignments) {
    if (assignment.name === "PYTHONPATH" && importsAnyway(effects, words, start)) {
      addImportFolders(effects, expansion, assignment);
      continue;
    }
    const value = assignedValue(expansion, assignment);
    // `IFS= read` changes how that one line is split, and nothing else.
    if (assignment.name === "IFS" && textOf(words[0]) === "read" && textOf(value) === "") continue;
    const variable = words.length > 0 ? { value, exported: true } : { value };
    expansion.world = assign(effects, expansion.world, assignment.name, variable);
  }
  const { world } = expansion;
  if (words.length === 0) {
    expansion.refuseSecret();
    return either(node.redirects.length > 0 ? [world, before] : [world]);
  }

  const body = world.functions.get(textOf(words[0]) ?? "");
  const { strangers } = effects;
  const outcome = body ? shell.call(body, words, world) : execute(shell, words, { world, input });
  const isHandedOver = !body && effects.strangers > strangers;
  if (effects.isTraced || !(isHandedOver || testsPresence(node, words))) expansion.refuseSecret();
  const names = new Set(assignments.map(({ name }) => name));
  // Whether an assignment before a builtin or function outlasts it depends on the shell.
  const restore = (after: World) => keeping(after, (_, name) => !names.has(name));
  return {
    ok: outcome.ok.map(restore),
    // A command whose redirection fails is not run.
    failed: [...outcome.failed.map(restore), ...(node.redirects.length > 0 ? [before] : [])],
    output: printsPlainly ? outputOf(node, outcome.output) : undefined,
    proves: outcome.proves,
  };
}

/** Each folder in it is judged as a read. What the variable held before is the user's own. */
function addImportFolders(effects: Effects, expansion: Expansion, assignment: Assignment): void {
  const { name } = assignment;
  const { world } = expansion;
  if (!world.variables.has(name)) expansion.world = withVariable(world, name, { value: EMPTY });
  const value = assignedValue(expansion, assignment);
  if (value.kind !== "literal" || value.text.includes("~")) expansion.assign(name, value);
  else for (const folder of value.text.split(":")) effects.path(literal(folder), world);
}

function testsPresence({ redirects }: Command, words: readonly Value[]): boolean {
  const shape = words.map((word) => (word.secret ? "_" : word.text)).join(" ");
  return redirects.length === 0 && /^(?:test|\[) (?:! )?-[nz] _(?: \])?$/.test(shape);
}

/** A command whose input file is missing prints nothing. A count is then still nothing that the agent chose. */
function outputOf({ redirects }: Command, output: Value | undefined): Value | undefined {
  if (!redirects.some(({ type, operator }) => type === "Redirect" && operator.startsWith("<"))) return output;
  return output?.kind === "number" ? { ...unknown(output.text), inherited: true } : undefined;
}

function assignedValue(expansion: Expansion, { name, value, index, append, text }: Assignment): Value {
  if (index) expansion.operand(expansion.single(index));
  if (value.type === "ArrayValue") {
    for (const element of value.elements) {
      const subscript = /^\[(.*)\]\+?=/s.exec(element.text)?.[1];
      if (subscript !== undefined) expansion.operand(literal(subscript));
      expansion.fields(element);
    }
    return unknown(text);
  }
  const given = expansion.single(value);
  if (index) return unknown(text);
  if (!append) return given;
  const old = variableOf(expansion.world, name);
  return old.kind === "literal" && given.kind === "literal" ? join(old, given) : unknown(text);
}
