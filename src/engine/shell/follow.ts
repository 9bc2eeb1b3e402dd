import { denial } from "../../base/decision.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import type { Subject } from "../check.ts";
import type { Field } from "../fields.ts";
import { fieldName } from "../paths/names.ts";
import { type Effects, shellQuote, TooIntricate } from "./effects.ts";
import { noteMilestones, provenByEither } from "./history.ts";
import { Interpreter } from "./interpreter.ts";
import { allowForOwnWrites } from "./own-writes.ts";
import { HOME, literal, pathFrom } from "./value.ts";
import { distinct, startingWorld, type World, worldsOf } from "./world.ts";

export const MAX_COMMAND = 1_000_000;

/** Gathers the effects of the commands in one field of a call. */
export function follow(effects: Effects, field: Field): void {
  const { policy, findings, tool } = effects.subject;
  const scripts = scriptsIn(field);
  const { parse } = policy.shell;
  if (!scripts || !parse) {
    const message = "The policy expects a command here. Give it as a string, or as a list of its words.";
    findings.push(denial("argument_invalid", field.path, message, tool.action.rule));
    return;
  }
  if (scripts.reduce((sum, { length }) => sum + length, 0) > MAX_COMMAND) {
    effects.deny("command_unclear", `This command is longer than ${MAX_COMMAND} characters. Send less at a time.`);
    return;
  }
  // A shell drops a NUL or stops at it.
  if (scripts.some((script) => script.includes("\0") || script.includes(HOME))) {
    effects.deny(
      "command_unclear",
      "This command holds a NUL or a non-character, which shells read differently. Remove it.",
    );
    return;
  }
  try {
    const interpreter = new Interpreter(effects, parse);
    const starts = foldersOf(effects.subject, field);
    let worlds: World[] = starts.map(startingWorld);
    for (const script of scripts) {
      const outcomes = worlds.map((world) => interpreter.source(literal(script), world));
      // A tool may run the commands of a list in one shell, or each in its own.
      worlds = distinct([...worlds, ...outcomes.flatMap(worldsOf)]);
      if (scripts.length === 1) noteMilestones(effects.subject, provenByEither(outcomes));
    }
    interpreter.finish();
    if (keepsFolder(effects.subject)) refuseMoves(effects, starts, worlds);
    allowForOwnWrites(effects);
  } catch (error) {
    if (!(error instanceof TooIntricate)) throw error;
    effects.deny(
      "command_unclear",
      "This command is too large or too deeply nested to follow. Split it into simpler ones.",
    );
  }
}

/** The door says so of a terminal that stays where a command leaves it, and does not report where that is. */
function keepsFolder({ call: { context } }: Subject): boolean {
  return isJsonObject(context) && context.keepsFolder === true;
}

/** An approval could not make this safe, since every later command would be judged from the wrong folder. */
function refuseMoves(effects: Effects, starts: readonly (string | undefined)[], ends: readonly World[]): void {
  const plain = (folder: string | undefined) => folder?.replace(/\/\.?(?=\/|$)/g, "");
  const homes = new Set(starts.map(plain));
  if (ends.every(({ folder }) => homes.has(plain(folder)))) return;
  effects.deny(
    "command_unclear",
    "This may leave the terminal in another folder, where the gate cannot follow it. Use a subshell: `(cd FOLDER && COMMAND)`.",
  );
}

function isTextList(value: Json | undefined): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

/** A list is a program and its words, unless its field's name is plural or it starts with a whole command. */
function scriptsIn({ value, name, holder }: Field): string[] | undefined {
  const words = [holder.args, holder.argv, holder.arguments].find((each) => each !== value && isTextList(each)) as
    | string[]
    | undefined;
  const rest = words?.map((word) => ` ${shellQuote(word)}`).join("") ?? "";
  if (typeof value === "string") return [value + rest];
  if (!isTextList(value)) return undefined;
  const isScripts =
    /(?:commands|cmds|scripts|lines|steps)$/i.test(name) || /^(?![/\\]|[A-Za-z]:)\S+\s/.test(value[0] ?? "");
  return isScripts ? value : [value.map(shellQuote).join(" ") + rest];
}

/** Where the command starts. A tool may ignore a folder argument that the policy does not name, so then both count. */
function foldersOf({ call, policy, tool }: Subject, { holder, parent }: Field): (string | undefined)[] {
  const tidy = (path: string) =>
    /^[A-Za-z]:|^\\\\/.test(path) ? path.replaceAll("\\", "/") : path.replace(/^~(?=\/|$)/, HOME);
  const own = tidy(call.cwd ?? policy.paths.base ?? ".");
  const folders: (string | undefined)[] = [];
  let isNamed = false;
  for (const [name, value] of Object.entries(holder)) {
    if (!parent && tool.roles.get(name) === "shell") continue;
    if (typeof value !== "string" || !(fieldName(name).isWorkplace || /^(?:dir|directory|dir_?path)$/i.test(name)))
      continue;
    folders.push(pathFrom(own, tidy(value)));
    isNamed ||= !parent && (tool.roles.has(name) || tool.args.some(({ names }) => names.includes(name)));
  }
  return isNamed ? folders : [own, ...folders];
}
