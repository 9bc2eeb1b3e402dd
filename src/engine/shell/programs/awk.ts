import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { isReadable, literal } from "../value.ts";

/** These run commands, choose files as the program goes, or print the environment. Strings are searched too. */
const REACHES_OUT = /system\s*\(|getline|ARGV|ENVIRON|SYMTAB|extension\s*\(|@\s*(?:load|include|[\w:]+\s*\()/;
const TOKEN = /\s+|#[^\n]*|"(?:[^"\\\n]|\\.)*"|\w+|\|\||>>|\+\+|--|./sy;
const REGEX = /\/(?:[^/\\\n]|\\.)*\//y;
/** After these a slash divides. After anything else it starts a pattern. */
const ENDS_VALUE = /^(?!(?:print|printf|return|else|do|in|case|exit)$)[\w"\])]|^(?:\+\+|--)$/;

/** The files that a program prints to, or undefined if it pipes, computes a file's name or cannot be read. */
function outputsOf(text: string): string[] | undefined {
  const tokens = tokensOf(text);
  if (!tokens || tokens.includes("|")) return undefined;
  const files: string[] = [];
  let depth: number | undefined;
  for (const [index, token] of tokens.entries()) {
    if (token === "print" || token === "printf") depth = 0;
    else if (depth === undefined) continue;
    else if (token === "(" || token === "[") depth++;
    else if (token === ")" || token === "]") depth--;
    else if (token === ";" || token === "}") depth = undefined;
    else if (token === "\n" && depth === 0 && !/^(?:[,&?:]|\|\|)$/.test(tokens[index - 1] ?? "")) depth = undefined;
    else if (depth === 0 && (token === ">" || token === ">>")) {
      const [target = "", next = ";"] = tokens.slice(index + 1, index + 3);
      if (!/^"[^\\]*"$/.test(target) || target.startsWith('"/inet') || !/^[;}\n]$/.test(next)) return undefined;
      files.push(target.slice(1, -1));
    }
  }
  return files;
}

function endsInClass(pattern: string): boolean {
  const bare = pattern.replace(/\\./g, "");
  return bare.lastIndexOf("[") > bare.lastIndexOf("]");
}

function tokensOf(text: string): string[] | undefined {
  const tokens: string[] = [];
  for (let at = 0; at < text.length; ) {
    const last = tokens.at(-1) ?? "";
    [TOKEN.lastIndex, REGEX.lastIndex] = [at, at];
    const pattern = REGEX.exec(text)?.[0];
    const divides = ENDS_VALUE.test(last) || (last.length > 1 && last.startsWith("/"));
    // Awks disagree on a slash in these places, so nothing may hang on it.
    const isDisputed = divides
      ? /^(?:\)|\+\+|--|length)$/.test(last) && /["#;{}]/.test(pattern ?? "")
      : endsInClass(pattern ?? "");
    const token = (!divides && pattern) || (TOKEN.exec(text)?.[0] as string);
    if (isDisputed || token === '"' || (token === "/" && !divides)) return undefined;
    at += token.length;
    if (token.trim() !== "" && !token.startsWith("#")) tokens.push(token);
    else if (token.includes("\n") && last !== "\n") tokens.push("\n");
  }
  return tokens;
}

function awk(call: Invocation, args: Arguments): void {
  const [program, ...files] = args.operands;
  if (args.options.some(({ listed }) => !listed))
    call.unclear("has an option that may load code or write files. Leave it out.");
  for (const file of files) if (!/^\w+=/.test(file.text.slice(0, file.known))) call.use("read", file);
  if (!program || args.has("-f")) return;
  const text = program.text.replaceAll("\\\n", "");
  const outputs = /[|>]/.test(text) ? outputsOf(program.text.replaceAll("\\\n", " ")) : [];
  if (
    !isReadable(program) ||
    REACHES_OUT.test(text) ||
    !outputs ||
    (outputs.length > 0 && program.kind !== "literal")
  ) {
    call.unclear("has a program that may run commands or open other files. Do that in the shell instead.");
  }
  for (const file of outputs ?? []) call.path(literal(file), { write: true });
}

export const AWK: Program = {
  names: "awk gawk mawk nawk",
  standing: "routine",
  stops: true,
  exact: true,
  options: "-F|--field-separator= -v|--assign= -f|--file=unclear --version",
  judge: awk,
  passes: [
    "awk -F: 'NR>7 && /a|b/ { n += $2 / 2 } END { print (n > 1), \"a|b>c\" }' src/a.ts",
    "awk '{ print > \"out/x\" }' n=1 src/a.ts",
  ],
  asks: [
    "awk 'BEGIN { system(\"id\") }'",
    "awk '{ print | \"sh\" }' src/a.ts",
    "awk '{ print > $1 }' src/a.ts",
    "awk 'BEGIN { getline a < \".env\" }'",
    "awk -i inplace 1 src/a.ts",
  ],
  refuses: ["awk 1 .env", "awk 'BEGIN { print 1,\n2 >> \"gatelatch.yaml\" }'"],
};
