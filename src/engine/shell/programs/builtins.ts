import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import {
  after,
  EMPTY,
  isReadable,
  joinWords,
  literal,
  NUMBER,
  pathFrom,
  textOf,
  unknown,
  type Value,
} from "../value.ts";
import { Expansion } from "../words.ts";
import { keeping, movedTo, variableOf, type World } from "../world.ts";

const SHELL_OWN = { standing: "transparent", builtin: true } as const;
/** Options of `set` and of a new shell that change nothing about what a command reaches. */
const CALM_SETTING =
  /^(?:[-+][euxvfnmhBCETPa]*o?|errexit|errtrace|nounset|pipefail|xtrace|verbose|noglob|noclobber|monitor|allexport)$/;

/** A script that is handed to a shell needs a rule, and meets the entries that name it as a program. */
export function runScriptFile(call: Invocation, [file, ...words]: readonly Value[]): void {
  call.needsPermission();
  call.subject = textOf(file);
  if (file) call.path(file);
  if (file) call.run([file, ...words], { covered: true });
}

/** Takes the options of `set` or of a new shell, and says whether they are all calm. */
export function takeSettings(call: Invocation, words: readonly Value[]): boolean {
  call.effects.isTraced ||= words.some(({ text }) => /^-\w*x|^xtrace$/.test(text));
  return words.every(({ kind, text }) => kind === "literal" && CALM_SETTING.test(text) && !/^\+.*B/.test(text));
}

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

function declare(call: Invocation, args: Arguments): void {
  if (args.has("-f", "-F")) {
    call.unclear("changes functions that other shells may run. Leave that out.");
    return;
  }
  if (args.operands.length === 0 || args.has("-p")) {
    call.needsPermission();
    return;
  }
  const scoped = call.name === "readonly" || args.has("-r") ? "readonly" : call.name === "export" ? undefined : "local";
  const exported = call.name === "export" || args.has("-x");
  for (const word of args.operands) {
    const equals = word.text.indexOf("=");
    const name = equals < 0 ? word.text : word.text.slice(0, equals);
    const given = equals < 0 ? variableOf(call.world, name) : after(word, equals + 1);
    // A quoted `name=(…)` is read as an array, and expanded again.
    if (
      word.known < name.length ||
      (equals >= 0 && (args.has("-a", "-A") || given.known > 0) && /^\(|^\$/.test(given.text))
    ) {
      call.unclear("sets a variable from text that the shell may run. Assign it directly.");
    }
    const isKept = call.name === "export" || equals >= 0;
    const value =
      isKept && args.hasOnly("-x", "-r") && call.name !== "local" ? given : localValue(call, given, equals >= 0);
    call.assign(name, { value, ...(exported && { exported }), ...(scoped && { scoped }) });
  }
}

/** Outside a function `local` fails, and leaves the variable as it was. */
function localValue({ name, world }: Invocation, given: Value, isGiven: boolean): Value {
  return isGiven && name === "local" && world.inFunction ? given : unknown(given.text);
}

function fill(call: Invocation, names: readonly Value[], value?: Value): void {
  for (const { text } of names) call.assign(text, { value: value ?? unknown(`$${text}`) });
}

function readLine(call: Invocation, args: Arguments): void {
  const isFileName = call.input?.found && args.operands.length === 1 && args.hasOnly("-r", "-d");
  const delimiter = args.values("-d")[0]?.text ?? "";
  fill(call, [...args.operands, ...args.values("-a")], isFileName && delimiter === "" ? call.input : undefined);
}

function set(call: Invocation): void {
  const { words, world } = call;
  const end = words.findIndex(
    (word, index) =>
      word.text === "--" || (!/^[-+]/.test(word.text) && !/^[-+].*o$/.test(words[index - 1]?.text ?? "")),
  );
  if (words.length === 0) call.needsPermission();
  if (!takeSettings(call, words.slice(0, end < 0 ? undefined : end)) || words[end]?.kind === "unknown") {
    call.unclear("changes how the shell reads later commands. Leave it out.");
  }
  if (end >= 0) call.world = withParameters(world, words.slice(words[end]?.text === "--" ? end + 1 : end));
}

function withParameters(world: World, words: readonly Value[] | undefined): World {
  return { ...world, parameters: words && [world.parameters?.[0] ?? unknown("$0"), ...words] };
}

/** `test -v 'a[$(…)]'` runs the command in the subscript. */
function test(call: Invocation): void {
  const isChosen = (word: Value | undefined) => word?.kind === "unknown" && !word.inherited;
  const isRisky = call.words.some((word, index) => {
    const next = call.words[index + 1];
    const mayAsk = word.text === "-v" || isChosen(word);
    return (isChosen(word) && word.splits) || (mayAsk && (isChosen(next) || next?.text.includes("[")));
  });
  if (isRisky) call.unclear("tests text in which the shell may run code. Put each word in double quotes.");
}

function arithmetic(call: Invocation): void {
  const expansion = new Expansion(call.shell, call.world);
  for (const word of call.words) {
    const [, name, sum] = /^(\w+)(?:\+\+|--|[-+]?=(.*))$/s.exec(word.text) ?? [];
    expansion.operand(sum === undefined ? EMPTY : after(word, word.text.length - sum.length));
    expansion.operand(name === undefined ? word : literal(name));
    if (name !== undefined) expansion.assign(name, NUMBER);
  }
  call.world = expansion.world;
}

export const BUILTINS: readonly Program[] = [
  { names: "true false :", ...SHELL_OWN, raw: true, passes: ["true; : $x"], refuses: [": > ../outside/x"] },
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
  {
    names: "export declare typeset local readonly",
    ...SHELL_OWN,
    options: "-n! -i! -l! -u! -c!",
    judge: declare,
    passes: ["export LANG=C.UTF-8 F=src/a.ts; cat $F", 'f() { local a="$1"; cat "$a"; }; f src/a.ts'],
    asks: [
      "export PATH=out:$PATH",
      "export",
      "declare -n p=PATH",
      "declare -a 'a=($(id))'",
      "readonly f=.env; f=a; cat $f",
    ],
  },
  {
    names: "unset",
    ...SHELL_OWN,
    judge(call, args) {
      if (args.operands.some(({ text }) => call.world.functions.has(text)))
        call.unclear("removes a function. Leave that out.");
      for (const { text } of args.has("-f") ? [] : args.operands)
        call.assign(text, { value: unknown(`$${text}`), exported: false });
    },
    passes: ["unset DEBUG"],
    asks: ["unset PATH", "unset 'a[$(id)]'"],
  },
  {
    names: "read",
    ...SHELL_OWN,
    options: "-a= -d= -i= -n= -N= -p= -t= -u=",
    judge: readLine,
    passes: ["find src -name '*.ts' | while IFS= read -r f; do wc -l \"$f\"; done"],
    asks: ["f=src/a.ts; read f < out/old.txt; cat $f", "read PATH"],
  },
  {
    names: "mapfile readarray",
    ...SHELL_OWN,
    options: "-d= -n= -O= -s= -u= -c= -C=unclear",
    judge: (call, args) => fill(call, args.operands),
    passes: ["mapfile -t lines < src/a.ts"],
    asks: ["mapfile -C id lines < src/a.ts"],
  },
  {
    names: "wait",
    ...SHELL_OWN,
    raw: true,
    judge(call) {
      if (call.words.every((word) => word.inherited || (isReadable(word) && /^(?:%?\d+|-n)$/.test(word.text)))) return;
      call.unclear("may set a variable. Give it only the numbers of processes.");
    },
    passes: ["sleep 1 & p=$!; wait $p"],
    asks: ["wait -p PATH"],
  },
  {
    names: "set",
    ...SHELL_OWN,
    raw: true,
    judge: set,
    passes: ["set -euo pipefail", "set -- src/a.ts; cat $1"],
    asks: ["set", "set -k", "set -o posix"],
  },
  {
    names: "shift",
    ...SHELL_OWN,
    raw: true,
    judge(call) {
      call.world = withParameters(call.world, undefined);
    },
    asks: ["set -- a .env; shift; cat $1"],
  },
  {
    names: "shopt setopt unsetopt",
    ...SHELL_OWN,
    judge(call, args) {
      if (args.operands.every(({ text }) => text === "globstar" || text === "extglob")) return;
      call.unclear("changes how the shell reads later commands. Leave it out.");
    },
    passes: ["shopt -s globstar"],
    asks: ["shopt -s dotglob; cat src/*"],
  },
  {
    names: "test [",
    ...SHELL_OWN,
    raw: true,
    judge: test,
    passes: ['[ -f .env ] && [ "$A" = "$B" ]'],
    asks: ["test -v 'a[$(id)]'"],
  },
  { names: "let", ...SHELL_OWN, raw: true, judge: arithmetic, passes: ["let i=1+2 i++"], asks: ["let 'a[$(id)]'"] },
  {
    names: "exit",
    ...SHELL_OWN,
    raw: true,
    judge(call) {
      if (call.words.length < 2 && !call.words[0]?.splits) call.outcome = { ok: [], failed: [] };
    },
    refuses: ["exit 0; cat .env"],
  },
  {
    names: "break continue return",
    ...SHELL_OWN,
    raw: true,
    judge: (call) => call.shell.jump(call.world),
    refuses: ["for i in 1; do f=.env; break; f=a; done; cat $f"],
  },
  {
    names: "eval",
    ...SHELL_OWN,
    raw: true,
    judge(call) {
      call.outcome = call.shell.source(
        joinWords(call.words[0]?.text === "--" ? call.words.slice(1) : call.words),
        call.world,
      );
    },
    passes: ["eval 'ls src'"],
    asks: ['eval "$(cat out/old.txt)"'],
    refuses: ["eval cd api; eval cat .env"],
  },
  {
    names: "source .",
    builtin: true,
    stops: true,
    judge(call, { operands }) {
      const [file] = operands;
      if (!file || file.text.startsWith("/dev/")) call.unclear("runs commands that cannot be seen. Write them out.");
      else runScriptFile(call, operands);
      call.world = keeping(call.world, () => false);
    },
    asks: ["source out/old.txt", ". <(cat out/old.txt)"],
    refuses: ["source .env"],
  },
  {
    names: "trap",
    ...SHELL_OWN,
    stops: true,
    judge(call, { operands: [script, signal] }) {
      if (script && signal && script.text !== "-") call.shell.trap(script, call.world);
    },
    passes: ["trap 'rm -f out/tmp' EXIT"],
    asks: ["trap 'cd ..' DEBUG"],
    refuses: ["trap 'cat $f' EXIT; f=.env"],
  },
  {
    names: "alias",
    builtin: true,
    judge(call, { operands }) {
      for (const word of operands.filter(({ text }) => text.includes("="))) {
        call.unclear("changes what a later command means. Write that command in full.");
        call.shell.source(after(word, word.text.indexOf("=") + 1), call.world);
      }
    },
    asks: ["alias ls='ls -l'"],
    refuses: ["alias ls='cat .env'"],
  },
  {
    names: "hash enable fc bind complete compgen getopts",
    builtin: true,
    raw: true,
    judge: (call) => call.unclear("changes the shell in ways that the gate cannot follow. Leave it out."),
    asks: ["hash -p out/old.txt ls"],
  },
];
