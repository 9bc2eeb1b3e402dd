import type { Invocation } from "../invocation.ts";
import { type Program, SHELL_OWN } from "../program.ts";
import { after, EMPTY, isReadable, joinWords, literal, NUMBER, textOf, unknown, type Value } from "../value.ts";
import { Expansion } from "../words.ts";
import { keeping, type World } from "../world.ts";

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
