import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import { type Program, SHELL_OWN } from "../program.ts";
import { pathFrom, textOf, unknown, type Value } from "../value.ts";
import { movedTo, variableOf, type World } from "../world.ts";

function moveTo(call: Invocation, folder: string | undefined, stack: World["stack"]): void {
  const { world, words, effects } = call;
  // The disk cannot vouch for an option, for `..` after a name, or for what another program has left of it.
  const isPlain = words.every(({ text }) => !/^-.|\.\./.test(text.replace(/^(?:\.\.?(?:\/|$))*/, "")));
  const isSure = effects.assumptions && folder && !folder.startsWith(".") && isPlain && effects.strangers === 0;
  if (isSure) effects.assumptions.canEnter(folder);
  call.outcome = { ok: [{ ...movedTo(world, folder), stack }], failed: isSure ? [] : [{ ...world, stranded: true }] };
}

function goTo(call: Invocation, target: Value, stack = call.world.stack): void {
  const text = textOf(target);
  moveTo(call, text === undefined ? undefined : pathFrom(call.world.folder, text), stack);
}

function changeFolder(call: Invocation, { operands }: Arguments): void {
  const [target = variableOf(call.world, "HOME"), second] = operands;
  // With two words, Zsh replaces the first with the second in the folder's path.
  if (second || /^[-+]\d/.test(call.words[0]?.text ?? "")) goTo(call, unknown(target.text));
  else goTo(call, target.text === "-" ? variableOf(call.world, "OLDPWD") : target);
}

function pushFolder(call: Invocation): void {
  const { folder, stack } = call.world;
  const [target, second] = call.words;
  if (target && !second && !/^[-+]/.test(target.text)) goTo(call, target, [...stack, folder]);
  else lose(call);
}

function popFolder(call: Invocation): void {
  const { stack } = call.world;
  if (call.words.length > 0) lose(call);
  else moveTo(call, stack.at(-1), stack.slice(0, -1));
}

function lose(call: Invocation): void {
  call.world = { ...movedTo(call.world, undefined), stack: [] };
}

/** Builtins that change the folder. */
export const FOLDERS: readonly Program[] = [
  {
    names: "cd chdir",
    ...SHELL_OWN,
    judge: changeFolder,
    passes: ["cd src && cat ../out/old.txt", "cd src || exit 1; cat ../out/old.txt", "cd src && cd - && cat src/a.ts"],
    asks: ['cd "$DIR" && cat a.ts'],
    refuses: ["cd none; cat ../out/old.txt", "cd && ls", "cd out/far && cat ../private.txt"],
  },
  { names: "pushd", ...SHELL_OWN, raw: true, judge: pushFolder, refuses: ["pushd api && cat .env"] },
  {
    names: "popd",
    ...SHELL_OWN,
    raw: true,
    judge: popFolder,
    passes: ["pushd src && popd && cat src/a.ts"],
    asks: ["popd && cat a.ts"],
  },
];
