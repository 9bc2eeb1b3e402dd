import type { Filter, Sweep } from "../disk/queries.ts";
import { shellQuote } from "../effects.ts";
import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import { after, HERE, type Value } from "../value.ts";

/** A word that may be a revision, a path, or a file in a revision as in `HEAD:src/a.ts`. */
function revisionOrPath(call: Invocation, word: Value): void {
  if (/^:(?:[!^]|\(exclude)/.test(word.text)) return;
  const lead = /^(?::\([^)]*\)|:\/|:\d:|(?:[^:{]|\{[^}]*\})*:)/.exec(word.text.slice(0, word.known))?.[0] ?? "";
  const path = after(word, lead.length);
  // Git matches its own wildcards, in any folder and with no regard for leading dots.
  const caseless = lead.includes("icase");
  if (path.kind === "literal" && (caseless || /[*?[]/.test(path.text))) {
    const filters = [{ ...pathFilter(path.text, true), caseless }];
    call.path(HERE, { sweep: { ...TRACKED, filters, onlyKept: true }, exclude });
  } else call.path(path);
}

export const TRACKED: Sweep = { links: "skip", filters: [], ignores: "git" };
const exclude = (name: string, isFolder: boolean) => shellQuote(`:!*${name}${isFolder ? "/*" : ""}`);

export function pathFilter(pattern: string, keep: boolean): Filter {
  return { pattern: pattern.replace(/^\.\/|\/$/g, ""), keep, on: "any", style: "pathspec" };
}

export function show(call: Invocation, args: Arguments): void {
  for (const word of [
    ...args.operands,
    ...args.values("-L").map((range) => after(range, range.text.lastIndexOf(":") + 1)),
  ]) {
    revisionOrPath(call, word);
  }
}

export function diff(call: Invocation, args: Arguments): void {
  // Git compares any two paths by itself once either is outside the repository.
  const leaves = args.operands.length === 2 && args.operands.some(({ text }) => /^(?:\/|\.\.\/|\ufdd0)/.test(text));
  if (!args.has("--no-index") && !leaves) {
    show(call, args);
    return;
  }
  for (const operand of args.operands) call.path(operand, { sweep: { links: "skip", filters: [] } });
}

export function grep(call: Invocation, args: Arguments): void {
  const words = args.operands.slice(args.has("-e", "-f") ? 0 : 1);
  const dropped = words
    .flatMap(({ text }) => /^:(?:[!^]|\(exclude\))(.+)/s.exec(text)?.[1] ?? [])
    .map((text) => pathFilter(text, false));
  const ignores = args.has("--no-index", "--no-exclude-standard") ? undefined : "git";
  // Before `--` a word may be a revision, and so narrow nothing.
  const dashes = args.operands.length - (args.beforeDashes ?? args.operands.length);
  const firstPath = Math.max(words.length - dashes, 0);
  const isIncluded = ({ text }: Value) => !/^:[!^]|^:\(exclude\)/.test(text);
  const paths = words.slice(firstPath).filter(isIncluded);
  const loose = words.slice(0, firstPath).filter(isIncluded);
  const sweep: Sweep = { links: "skip", filters: dropped, ignores };
  for (const word of [...loose, ...paths]) {
    if (word.text.startsWith(":")) call.unclear("has a special path that the gate cannot follow. Give a plain one.");
    else if (word.kind !== "literal" || !/[*?[:]/.test(word.text))
      call.path(word, { sweep, exclude, orHere: paths.length === 0 });
    else if (word.text.includes(":")) call.path(after(word, word.text.indexOf(":") + 1), { sweep, exclude });
    else
      call.path(HERE, {
        sweep: { ...sweep, filters: [pathFilter(word.text, true), ...dropped], onlyKept: true },
        exclude,
      });
  }
  if (loose.length + paths.length === 0) call.path(HERE, { sweep, exclude });
  for (const pattern of args.has("-e", "-f") ? [] : args.operands.slice(0, 1)) call.use("text", pattern);
}
