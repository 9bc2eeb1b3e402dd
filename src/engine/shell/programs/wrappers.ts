import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { after, joinWords, literal, PIPED, textOf, unknown, type Value } from "../value.ts";
import { keeping, withVariable } from "../world.ts";

const WRAPS = { standing: "transparent", stops: true } as const;

/** An option that the table lacks may take a value, and then the command starts at another word. */
function run(call: Invocation, args: Arguments, words: readonly Value[] = args.operands): void {
  const odd = args.options.find(({ listed, typed }) => !listed && !/^(?:-\d|--help|--version)$/.test(typed));
  if (odd) call.unclear("has an option that the gate does not know, so the command in it is unclear. Leave that out.");
  call.outcome = call.run(words);
}

/** For a wrapper whose first operand is its own, such as a time limit. */
function runAfterOne(call: Invocation, args: Arguments): void {
  const [own, ...words] = args.operands;
  if (own && own.kind !== "literal" && own.kind !== "number")
    call.unclear("has a word that may become several. Write it out.");
  run(call, args, words);
}

/** Takes the leading `NAME=value` words, and returns the command after them. */
function withAssignments(call: Invocation, words: readonly Value[]): readonly Value[] {
  const count = words.findIndex(({ text, known }) => !text.slice(0, known).includes("="));
  for (const word of count < 0 ? words : words.slice(0, count)) {
    const equals = word.text.indexOf("=");
    if (word.kind === "glob" || word.splits)
      call.unclear("sets a variable from a word that may become several. Quote it.");
    call.assign(word.text.slice(0, equals), { value: after(word, equals + 1), exported: true });
  }
  return count < 0 ? [] : words.slice(count);
}

function clearEnvironment(call: Invocation): void {
  call.world = withVariable(
    keeping(call.world, () => false),
    "HOME",
    { value: unknown("$HOME") },
  );
}

function env(call: Invocation, args: Arguments): void {
  const isCleared = args.operands[0]?.text === "-";
  if (isCleared || args.has("-i")) clearEnvironment(call);
  for (const { text } of args.values("-u")) call.assign(text, { value: unknown(`$${text}`) });
  for (const folder of args.values("-C").slice(-1)) call.enter(folder);
  const words = withAssignments(call, args.operands.slice(isCleared ? 1 : 0));
  for (const text of args.values("-S")) call.script(joinWords([text, ...words]));
  // With no command it prints every variable, secrets included.
  if (words.length === 0) call.needsPermission();
  else if (!args.has("-S")) run(call, args, words);
}

function sudo(call: Invocation, args: Arguments): void {
  for (const folder of args.values("-D").slice(-1)) call.enter(folder);
  const words = withAssignments(call, args.operands);
  call.subject = textOf(words[0]);
  clearEnvironment(call);
  run(call, args, words);
}

function xargs(call: Invocation, args: Arguments): void {
  const isExact = args.has("-0");
  const items = itemsOf(args.has("-a", "-d", "-E") ? undefined : call.input, isExact);
  const command = args.operands.length > 0 ? args.operands : [literal("echo")];
  const replaced = args.all("-I", "-i", "-J").at(-1);
  const mark = replaced && (replaced.value?.text ?? "{}");
  const runWith = (words: readonly Value[]) => call.run(words, { input: undefined });
  if (args.options.some(({ listed }) => !listed)) run(call, args, []);
  if (mark === undefined || args.has("-n", "-L", "-l")) {
    runWith([...command, ...items]);
    // In batches, any item may be the first or the last.
    if (items.length > 1 && args.has("-n", "-L", "-l", "-s")) {
      for (const index of items.keys())
        for (const some of [items.slice(index), items.slice(0, index + 1)]) runWith([...command, ...some]);
    }
  }
  if (mark === undefined) return;
  if (replaced?.value && !textOf(replaced.value))
    call.unclear("replaces text that is only known once it runs. Use `-I{}`.");
  const [only] = items;
  const item = only && items.length === 1 && only.kind !== "unknown" ? only : unknown(mark);
  runWith(command.map((word) => (word.text === mark ? item : withMark(word, mark))));
}

/** A word in which a program will put a file's name. */
export function withMark(word: Value, mark: string): Value {
  const at = word.text.indexOf(mark);
  return at < 0 ? word : { kind: "unknown", text: word.text, known: Math.min(at, word.known), rest: "*" };
}

function itemsOf(input: Value | undefined, isExact: boolean): Value[] {
  if (input?.found) return [{ ...input, splits: isExact ? undefined : "words" }];
  const text = isExact ? undefined : textOf(input);
  if (text === undefined || /['"\\]/.test(text)) return [{ ...PIPED, splits: "words" }];
  return (text.match(/[^ \t\n]+/g) ?? []).map(literal);
}

/** Programs that run another command, which is judged in its own right. */
export const WRAPPERS: readonly Program[] = [
  {
    names: "command builtin",
    ...WRAPS,
    builtin: true,
    options: "-p -v -V",
    judge: (call, args) => (args.has("-v", "-V") ? undefined : run(call, args)),
    passes: ["command -v node", "command ls"],
    refuses: ["builtin cd api && command cat .env"],
  },
  {
    names: "exec noglob nocorrect",
    ...WRAPS,
    builtin: true,
    options: "-c! -l -a=unclear",
    judge: run,
    passes: ["exec 2>&1", "exec ls"],
    asks: ["exec -a rm ls"],
  },
  {
    names: "env",
    ...WRAPS,
    options: "-i|--ignore-environment -0|--null -v|--debug -u|--unset= -C|--chdir= -S|--split-string=unclear",
    judge: env,
    passes: ["env -u DEBUG LANG=C ls", "env -C src cat a.ts"],
    asks: ["env", "env LD_PRELOAD=out/x.so ls", "env -S 'ls -l'"],
    refuses: ["env -C api cat .env", "/usr/bin/env cat .env"],
  },
  {
    names: "timeout gtimeout",
    ...WRAPS,
    options: "-s|--signal= -k|--kill-after= -v|--verbose -p|--preserve-status -f|--foreground",
    judge: runAfterOne,
    passes: ["timeout -k 5 60 ls"],
    asks: ["timeout 60 node job.js"],
  },
  { names: "nice", ...WRAPS, options: "-n|--adjustment=", judge: run, passes: ["nice -n 5 ls", "nice -10 ls"] },
  { names: "ionice", ...WRAPS, options: "-c|--class= -n|--classdata= -t", judge: run, passes: ["ionice -c3 ls"] },
  { names: "stdbuf", ...WRAPS, options: "-i|--input= -o|--output= -e|--error=", judge: run, passes: ["stdbuf -oL ls"] },
  {
    names: "nohup setsid unbuffer chronic caffeinate busybox",
    ...WRAPS,
    options: "-f -w",
    judge: run,
    refuses: ["nohup cat .env"],
  },
  { names: "taskset", ...WRAPS, options: "-c|--cpu-list", judge: runAfterOne, passes: ["taskset -c 0 ls"] },
  {
    names: "time gtime",
    ...WRAPS,
    options: "-p|--portability -v|--verbose -l -a|--append -f|--format= -o|--output=write",
    judge: run,
    passes: ["/usr/bin/time -v ls"],
    refuses: ["/usr/bin/time -o ../outside/x ls"],
  },
  {
    names: "flock",
    ...WRAPS,
    options: "-s|--shared -x|-e|--exclusive -n|--nonblock -o|--close -w|--timeout= -E=",
    judge(call, args) {
      const [file, flag, script] = args.operands;
      if (file && flag) call.path(file, { write: true });
      if (script && (flag?.text === "-c" || flag?.text === "--command")) call.script(script);
      else runAfterOne(call, args);
    },
    passes: ["flock out/lock ls"],
    refuses: ["flock out/lock -c 'cat .env'"],
  },
  {
    names: "watch",
    ...WRAPS,
    options: "-n|--interval= -d|--differences=? -t|--no-title -c|--color -g|--chgexit -e|--errexit -x|--exec",
    judge(call, args) {
      run(call, args, args.has("-x") ? args.operands : []);
      if (!args.has("-x")) call.script(joinWords(args.operands));
    },
    passes: ["watch -n 1 ls"],
    refuses: ["watch 'ls; cat .env'"],
  },
  {
    names: "xargs",
    ...WRAPS,
    options: `-0|--null -r|--no-run-if-empty -t|--verbose -x|--exit -a|--arg-file=read -d|--delimiter= -E= -I= -J=
      -i|--replace=? -L= -l|--max-lines=? -n|--max-args= -P|--max-procs= -s|--max-chars=`,
    judge: xargs,
    passes: ["find src -name '*.ts' | xargs grep -l x", "find src -type f -print0 | xargs -0 -I{} wc -l {}"],
    asks: ["cat out/old.txt | xargs rm", "find src | xargs -I{} sh -c 'cat {}'"],
    refuses: ["find . -type f | xargs cat", "echo .env | xargs cat"],
  },
  {
    names: "sudo doas pkexec",
    stops: true,
    options: `-u|--user= -g|--group= -p|--prompt= -C= -T= -D|--chdir= -E|--preserve-env=? -H|--set-home -n|--non-interactive
      -S|--stdin -b -k -i|--login! -s|--shell! -e|--edit!`,
    judge: sudo,
    allowed: ["sudo -u www ls src"],
    asks: ["sudo ls", "sudo -i"],
    refuses: ["sudo cat .env"],
  },
  {
    names: "cross-env",
    stops: true,
    judge: (call, args) => run(call, args, withAssignments(call, args.operands)),
    allowed: ["cross-env CI=1 ls"],
    refuses: ["cross-env CI=1 cat .env"],
  },
  {
    names: "strace ltrace",
    stops: true,
    options: "-f -c -t -T -y -e= -s= -o=write",
    judge: run,
    asks: ["strace ls"],
    refuses: ["strace -f cat .env"],
  },
];
