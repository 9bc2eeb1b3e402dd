import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import {
  after,
  baseName,
  isReadable,
  join,
  joinWords,
  literal,
  NUMBER,
  textOf,
  unknown,
  type Value,
} from "../value.ts";
import { variableOf } from "../world.ts";

const ROUTINE = { standing: "routine" } as const;

function listPatterns(call: Invocation): void {
  for (const word of call.words) if (word.kind === "glob") call.use("name", word);
}

function echo(call: Invocation): void {
  listPatterns(call);
  // Shells disagree about options and backslashes.
  const isPlain = call.words.every((word) => isReadable(word) && !word.text.includes("\\"));
  if (isPlain && !call.words[0]?.text.startsWith("-")) call.output = joinWords(call.words);
}

function printf(call: Invocation): void {
  listPatterns(call);
  const [format, ...values] = call.words;
  if (format === undefined) return;
  if (format.text.startsWith("-v")) {
    const { text } = format.text === "-v" ? (values[0] ?? format) : after(format, 2);
    call.assign(text, { value: unknown(`$${text}`) });
  } else if ((!isReadable(format) && format.known === 0) || /%[^a-zA-Z%]*n/.test(format.text.replaceAll("%%", ""))) {
    call.unclear("has a format that may set a variable. Start with a fixed one, such as `'%s'`.");
  } else if (
    /%[^a-zA-Z%]*[diouxXefg*]/.test(format.text) &&
    values.some(({ text }) => text.includes("[") && /[$`]/.test(text))
  ) {
    call.unclear("formats text as a number, where the shell may run code in it. Use a number.");
  } else if (/^%s(?:\\n)?$/.test(format.text) && values.length === 1) call.output = joinWords(values);
  else if (format.kind === "literal" && !/[%\\]/.test(format.text)) call.output = format;
}

function date(call: Invocation, args: Arguments): void {
  const [format, second] = args.operands;
  if (format && (second || !format.text.startsWith("+"))) call.needsPermission();
  else if (args.hasOnly("-u") && /^\+%[YymdHMSsFj](?:%[YymdHMSsFj]|[_-])*$/.test(textOf(format) ?? ""))
    call.output = NUMBER;
}

function makeTemporary(call: Invocation, args: Arguments): void {
  if (args.operands.length > 0 || !args.hasOnly("-d", "-q")) {
    call.needsPermission();
    return;
  }
  call.output = join(literal("/tmp/tmp."), NUMBER);
  call.path(literal(call.output.text), { write: true });
}

/** Programs that open no file, and tell of the machine or of their own words. */
export const PRINTERS: readonly Program[] = [
  {
    names: "echo",
    ...ROUTINE,
    raw: true,
    judge: echo,
    passes: ["echo 'rm -rf /' $USER *", "cat $(echo src/a.ts)"],
    asks: ["echo $GITHUB_TOKEN"],
    refuses: ["cat $(echo .env)", "echo ../outside/*"],
  },
  {
    names: "printf",
    ...ROUTINE,
    builtin: true,
    raw: true,
    judge: printf,
    passes: ["printf '%s\\n' a b"],
    asks: ["printf -v PATH %s out"],
  },
  {
    names: "pwd",
    ...ROUTINE,
    operands: "text",
    judge(call) {
      if (call.words.every(({ text }) => text === "-L" || text === "-P")) call.output = variableOf(call.world, "PWD");
    },
    passes: ['cat "$(pwd)/src/a.ts"'],
  },
  {
    names: "basename dirname",
    ...ROUTINE,
    raw: true,
    judge(call) {
      const path = call.words.length === 1 ? textOf(call.words[0]) : undefined;
      if (path === undefined || !/^[^-].*[^/]$/.test(path) || /\\|\ufdd0[^/]*$/.test(path)) return;
      const slash = path.lastIndexOf("/");
      call.output = literal(call.name === "basename" ? baseName(path) : slash < 0 ? "." : path.slice(0, slash) || "/");
    },
    passes: ["ls $(dirname src/a.ts)"],
    refuses: ["cat $(basename a/.env)"],
  },
  {
    names: "nproc seq",
    ...ROUTINE,
    raw: true,
    judge(call) {
      const bounds = call.words.map((word) => Number(/^\d{1,9}$/.exec(textOf(word) ?? "")?.[0]));
      const [low = 1, high = 0] = bounds.length === 1 ? [1, ...bounds] : bounds;
      // An empty range prints nothing at all.
      if (call.name === "nproc" ? bounds.length === 0 : bounds.length < 3 && low <= high) call.output = NUMBER;
    },
    passes: ["for i in $(seq 3); do echo $((i * 2)); done"],
  },
  {
    names: "date",
    ...ROUTINE,
    options: "-d|--date= -r|--reference=name -f|--file=read -s|--set=unclear -I|--iso-8601=? -v=",
    judge: date,
    passes: ["echo a > out/$(date +%s).txt"],
    asks: ["date -s tomorrow", "date 010100002030"],
  },
  { names: "mktemp", ...ROUTINE, judge: makeTemporary, asks: ["mktemp -p out"], refuses: ["mktemp"] },
  {
    names: "printenv",
    ...ROUTINE,
    judge(call, { operands }) {
      const isPlain = (name: Value) => name.kind === "literal" && !variableOf(call.world, name.text).secret;
      if (operands.length === 0 || !operands.every(isPlain)) call.needsPermission();
    },
    passes: ["printenv NODE_ENV"],
    asks: ["printenv", "printenv GITHUB_TOKEN"],
  },
  {
    names: "hostname",
    ...ROUTINE,
    judge(call, args) {
      if (args.operands.length > 0 || !args.hasOnly("-s", "-f", "-i", "-I")) call.needsPermission();
    },
    passes: ["hostname"],
    asks: ["hostname other"],
  },
  {
    names:
      "sleep whoami id groups uname arch uptime free which whereis type tr expr yes cal locale tty getconf jobs pgrep",
    ...ROUTINE,
    operands: "text",
    passes: ["which python3 && uname -a", "echo a | tr a-z A-Z"],
  },
  {
    names: "ps",
    ...ROUTINE,
    options: "-o|--format= -O= -p|--pid= -u|--user= -U= -C= -g= -G= -t= --sort= --ppid=",
    judge(call, args) {
      // These show every process's environment, and the secrets in it.
      const showsAll = args.has("-E") || args.operands.some(({ text }) => text.includes("e"));
      if (showsAll || call.words.some(({ text }) => text.includes("env"))) call.needsPermission();
    },
    passes: ["ps aux | grep node", "ps -ef"],
    asks: ["ps auxe"],
  },
];
