import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import { type Program, SHELL_OWN } from "../program.ts";
import { after, unknown, type Value } from "../value.ts";
import { variableOf } from "../world.ts";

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

/** Builtins that set variables. */
export const VARIABLES: readonly Program[] = [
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
];
