import type { Filter, Sweep } from "../disk/queries.ts";
import { shellQuote } from "../effects.ts";
import type { Invocation } from "../invocation.ts";
import type { Arguments } from "../options.ts";
import type { Program } from "../program.ts";
import { foundFiles, HERE, type Value } from "../value.ts";

/** The endings of ripgrep's commonest types. Any other type is taken to cover every file. */
const TYPES = `py:py,pyi js:js,jsx,vue,cjs,mjs ts:ts,tsx,cts,mts rust:rs go:go java:java,jsp,jspx,properties
  md:md,markdown,mdown,mdwn,mkd,mkdn,mdx css:css,scss html:htm,html,ejs yaml:yaml,yml`;

/** An unquoted pattern such as `--include=*.py` nearly always reaches its program as it was typed. */
function patternIn(value: Value): string | undefined {
  return value.kind === "literal" || (value.kind === "glob" && !value.splits) ? value.text : undefined;
}

/** A pattern that cannot be known keeps everything and drops nothing. */
export function nameFilters(values: readonly Value[], keep: boolean, on: Filter["on"]): Filter[] {
  return values.flatMap((value) => {
    const pattern = patternIn(value) ?? (keep ? "*" : undefined);
    return pattern === undefined ? [] : { pattern, keep, on, style: "name" };
  });
}

/** Takes the pattern off the operands, unless an option gives it. */
function pathsOf(call: Invocation, args: Arguments, ...givesPattern: string[]): Value[] {
  if (args.has("-e", "-f", ...givesPattern)) return args.operands;
  for (const pattern of args.operands.slice(0, 1)) call.use("text", pattern);
  return args.operands.slice(1);
}

/** With no path a recursive search takes the whole folder, and a list of found files may turn out empty. */
function orHere(paths: readonly Value[]): readonly Value[] {
  return paths.every(({ found }) => found) ? [...paths, HERE] : paths;
}

function grep(call: Invocation, args: Arguments): void {
  const paths = pathsOf(call, args).filter(({ text }) => text !== "-");
  const isRecursive =
    call.name === "rgrep" ||
    args.has("-r", "-R") ||
    args.values("-d").some(({ text }) => !/^(?:read|skip)$/.test(text));
  if (!isRecursive) {
    for (const path of paths) call.path(path);
    const [only] = paths;
    if (args.has("-l", "-L") && paths.length === 1 && only?.found) call.output = { ...only, splits: undefined };
    else if (paths.length === 0 && call.input?.found && args.hasOnly("-v", "-i", "-E", "-F", "-e", "-w"))
      call.output = call.input;
    return;
  }
  const byFile = args
    .all("--include", "--exclude")
    .flatMap(({ names, value }) => nameFilters(value ? [value] : [], names[0] === "--include", "file"));
  const sweep: Sweep = {
    links: args.has("-R", "-S") ? "follow" : "skip",
    filters: [...byFile, ...nameFilters(args.values("--exclude-dir"), false, "folder")],
    onlyKept: args.all("--include", "--exclude", "--exclude-from")[0]?.names[0] === "--include",
  };
  const exclude = (name: string, isFolder: boolean) => `--exclude${isFolder ? "-dir" : ""}=${shellQuote(name)}`;
  const starts = orHere(paths);
  for (const path of starts) call.path(path, { sweep, exclude });
  if (args.has("-l", "-L")) call.output = namesIn(call, starts, sweep);
}

export function namesIn({ world }: Invocation, starts: readonly Value[], sweep: Sweep): Value | undefined {
  if (starts.some(({ found }) => found)) return undefined;
  return foundFiles({ starts, folder: world.folder, sweep: { ...sweep, filesOnly: true } });
}

/** Ripgrep's `--glob` patterns. They outrank ignore files, and the last that fits decides. */
export function globFilters(
  patterns: readonly (string | undefined)[],
  caseless = false,
): Pick<Sweep, "filters" | "onlyKept"> {
  const filters = patterns.map((text = "*"): Filter => {
    const keep = !text.startsWith("!");
    return { pattern: keep ? text : text.slice(1), keep, on: "any", style: "ignore", caseless };
  });
  return { filters, onlyKept: filters.some(({ keep }) => keep) };
}

function ripgrep(call: Invocation, args: Arguments): void {
  const paths = pathsOf(call, args, "--files", "--type-list").filter(({ text }) => text !== "-");
  const unrestricted = args.all("-u").length;
  const ignoresLess = args.options.some(({ typed }) => /^--(?:no-ignore|ignore-file)/.test(typed));
  const isCaseless = args.has("--iglob", "--glob-case-insensitive");
  // Those of `--iglob` are tried after all the others.
  const globs = globFilters([...args.values("-g"), ...args.values("--iglob")].map(patternIn), isCaseless);
  const endings = args.values("-t").map(
    ({ text }) =>
      TYPES.split(/\s+/)
        .find((type) => type.startsWith(`${text}:`))
        ?.split(":")[1],
  );
  const isTyped = endings.length > 0 && !endings.includes(undefined) && !args.has("--type-add");
  const sweep: Sweep = {
    links: args.has("-L") ? "follow" : "skip",
    ...globs,
    endings: isTyped ? endings.join(",").split(",") : undefined,
    // A file of a wanted type is searched even if it is hidden.
    skipsHidden: !args.has("--hidden", "--ignore-file") && unrestricted < 2 && endings.length === 0,
    ignores: ignoresLess || unrestricted > 0 ? undefined : "ripgrep",
  };
  if (args.has("--version", "--help", "--type-list")) return;
  const starts = call.input && paths.length === 0 && !args.has("--files", "-f") ? [] : orHere(paths);
  for (const path of starts) {
    if (args.has("--files")) call.use("name", path);
    else call.path(path, { sweep, exclude: (name) => `-g ${shellQuote(`!${name}`)}` });
  }
  if (args.has("--files", "-l") && starts.length > 0) call.output = namesIn(call, starts, sweep);
}

export const SEARCHERS: readonly Program[] = [
  {
    names: "grep egrep fgrep rgrep ggrep",
    standing: "routine",
    options: `-e|--regexp= -f|--file=read -r|--recursive -R|--dereference-recursive -d|--directories= -D|--devices=
      -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= -X= --include= --exclude= --exclude-dir=
      --exclude-from=read --label= --binary-files= --binary --group-separator= -l|--files-with-matches -L|--files-without-match`,
    judge: grep,
    passes: [
      "grep -rn /etc/passwd src",
      "grep -r x --include='*.ts' .",
      "grep -r x . --exclude=.env --exclude='*.pem'",
      "grep x *.yaml",
    ],
    asks: ['grep "$(cat out/old.txt)" src/a.ts'],
    refuses: ["grep -r x", "grep -f .env src/a.ts", "grep -R x out", "grep -e x .env", "grep -d recurse x api"],
  },
  {
    names: "rg",
    standing: "routine",
    exact: true,
    options: `-e|--regexp= -f|--file=read -g|--glob= --iglob= -t|--type= -T|--type-not= --type-add= --type-clear=
      -u|--unrestricted -.|--hidden -L|--follow -l|--files-with-matches -V|--version -h|--help --ignore-file=read
      --pre=unclear --pre-glob= --hostname-bin=unclear -z|--search-zip! -A|--after-context= -B|--before-context=
      -C|--context= -m|--max-count= -d|--max-depth|--maxdepth= -M|--max-columns= -j|--threads= -r|--replace= -E|--encoding=
      --color= --colors= --sort= --sortr= --engine= --max-filesize= --context-separator= --path-separator= --generate=
      --field-context-separator= --field-match-separator= --hyperlink-format= --dfa-size-limit= --regex-size-limit=`,
    judge: ripgrep,
    passes: ["rg x src api", "rg -t ts x", "rg --files", "rg x -g '!*.pem'", "ls | rg x"],
    asks: ["rg --pre sh x src"],
    refuses: ["rg x", "rg --hidden x api", "rg -g '*' x api", "rg -uu x api"],
  },
  {
    names: "ag ack ugrep",
    judge(call, args) {
      // Which operand is the pattern depends on options that are not listed here.
      const sweep: Sweep = { links: "follow", filters: [] };
      for (const path of args.operands) call.path(path, { sweep, proof: "start" });
      if (args.operands.length < 2 || args.maybeValues.size > 0) call.path(HERE, { sweep });
    },
    allowed: ["ag x src"],
    refuses: ["ack x"],
  },
];
