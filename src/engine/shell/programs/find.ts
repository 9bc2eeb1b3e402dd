import type { Filter, Sweep } from "../disk/queries.ts";
import type { Invocation } from "../invocation.ts";
import type { Program } from "../program.ts";
import { foundFiles, HERE, textOf, type Value } from "../value.ts";
import { movedTo } from "../world.ts";
import { withMark } from "./wrappers.ts";

const RUNS = /^-(?:exec|ok)(?:dir)?$/;
const TAKES_TEXT =
  /^-(?:i?(?:l?name|path|wholename|regex)|x?type|(?:max|min)depth|[acmB](?:min|time)|size|perm|user|group|[ug]id|links|inum|used|fstype|regextype|printf|context|newer[aBcm]t)$/;
const TAKES_NAME = /^-(?:[ac]?newer|newer[aBcm]{2}|samefile)$/;
const WRITES = /^-(?:fprint0?|fprintf|fls)$/;
const TAKES_NOTHING =
  /^(?:[()!,]|-(?:not|a|and|o|or|print0?|ls|prune|quit|delete|empty|depth|d|xdev|mount|follow|noleaf|daystart|true|false|readable|writable|executable|nouser|nogroup|(?:no)?warn|ignore_readdir_race|-?help|-?version))$/;

/** One test, action or operator of an expression. */
interface Term {
  name: string;
  words: Value[];
}

function find(call: Invocation): void {
  const options = call.words.findIndex(({ text }) => !/^-[HLPEXsx]$/.test(text));
  const words = options < 0 ? [] : call.words.slice(options);
  const end = words.findIndex(({ text }) => /^(?:-.|[(!]$)/.test(text));
  const given = end < 0 ? words : words.slice(0, end);
  const starts = given.length > 0 ? given : [HERE];
  const terms = readTerms(call, end < 0 ? [] : words.slice(end));
  const follows = call.words.some(({ text }) => text === "-L" || text === "-follow");
  for (const start of starts) call.use("name", start);
  const limit = textOf(terms.findLast(({ name }) => name === "-maxdepth")?.words[0]) ?? "";
  const depth = /^\d+$/.test(limit) ? Number(limit) : undefined;
  const found = (count: number) => {
    const sweep = { ...sweepOf(terms.slice(0, count), follows), depth };
    return starts.some((start) => start.found) ? undefined : foundFiles({ starts, folder: call.world.folder, sweep });
  };

  for (const [index, { name, words: own }] of terms.entries()) {
    if (name !== "-delete" && !RUNS.test(name)) continue;
    call.effects.spend(terms.length);
    const files = found(index);
    if (!files) call.unclear("searches in the results of another search. Name the folders.");
    else if (name === "-delete") call.path(files, { write: true, link: true, removes: true });
    else {
      const command = own.map((word) => (word.text === "{}" ? files : withMark(word, "{}")));
      // The folder changes with each file, so only the file itself can be judged.
      const isMoved =
        name.endsWith("dir") && own.some(({ text }, at) => at > 0 && text !== "{}" && !text.startsWith("-"));
      call.run(command, { input: undefined, world: isMoved ? movedTo(call.world, undefined) : call.world });
    }
  }
  const actions = terms.filter(({ name }) => RUNS.test(name) || /^-(?:print[0f]?|ls|delete)$/.test(name));
  const [last] = terms.slice(-1);
  if (actions.length === 0) call.output = found(terms.length);
  else if (actions.length === 1 && /^-print0?$/.test(last?.name ?? "")) call.output = found(terms.length - 1);
}

function readTerms(call: Invocation, words: readonly Value[]): Term[] {
  const terms: Term[] = [];
  for (let at = 0; at < words.length; ) {
    const name = textOf(words[at++]) ?? "";
    const start = at;
    if (RUNS.test(name)) {
      while (at < words.length && words[at]?.text !== ";" && !(words[at]?.text === "+" && words[at - 1]?.text === "{}"))
        at++;
    } else if (TAKES_TEXT.test(name) || TAKES_NAME.test(name) || WRITES.test(name)) at += name === "-fprintf" ? 2 : 1;
    else if (!TAKES_NOTHING.test(name))
      call.unclear("has a word that the gate cannot place in the search. Write it out plainly.");
    const own = words.slice(start, at);
    if (RUNS.test(name)) at++;
    // Such a word could end a command, or bring more of the expression with it.
    if (own.some((word) => word.splits || (RUNS.test(name) && word.kind !== "literal" && word.known === 0))) {
      call.unclear("has a word that is only known once the command runs. Write it out.");
    }
    for (const word of RUNS.test(name) ? [] : own) if (word.kind === "glob") call.use("name", word);
    if (own[0] && WRITES.test(name)) call.path(own[0], { write: true });
    terms.push({ name, words: own });
  }
  return terms;
}

/**
 * What the terms before an action let through. Only tests that every file must pass are used: those joined by
 * "and", and a group of names joined by "or".
 */
function sweepOf(terms: readonly Term[], follows: boolean): Sweep {
  const sweep: Sweep = { links: follows ? "follow" : "open", filters: [] };
  const kept: Filter[] = [];
  const dropped: Filter[] = [];
  let filesOnly = false;
  for (let at = 0; at < terms.length; at++) {
    const isNegated = terms[at]?.name === "!" || terms[at]?.name === "-not";
    const term = terms[isNegated ? ++at : at];
    if (!term || /^(?:-o|-or|,|!|-not|\))$/.test(term.name)) return sweep;
    const close = term.name === "(" ? terms.findIndex(({ name }, index) => index > at && name === ")") : at;
    const group = term.name === "(" ? terms.slice(at + 1, close) : [term];
    if (close < 0 || group.some(({ name }) => name === "(")) return sweep;
    at = close;
    const isChoice = group.every(({ name }, index) => (index % 2 === 1) === (name === "-o" || name === "-or"));
    const filters = isChoice
      ? group.filter((_, index) => index % 2 === 0).map((each) => filterOf(each, !isNegated))
      : [];
    if (isNegated) dropped.push(...filters.filter((filter) => filter !== undefined));
    else if (kept.length === 0 && filters.every((filter) => filter !== undefined)) kept.push(...filters);
    filesOnly ||= !isNegated && term.name === "-type" && term.words[0]?.text === "f";
  }
  return {
    links: follows ? "follow" : filesOnly ? "skip" : "open",
    filters: [...kept, ...dropped],
    onlyKept: kept.length > 0,
    filesOnly,
  };
}

function filterOf(term: Term | undefined, keep: boolean): Filter | undefined {
  const [, caseless, kind] = /^-(i?)(name|path)$/.exec(term?.name ?? "") ?? [];
  const pattern = term?.words[0];
  if (kind === undefined || pattern?.kind !== "literal") return undefined;
  return {
    pattern: pattern.text,
    keep,
    on: "entry",
    style: kind === "name" ? "name" : "path",
    caseless: caseless === "i",
  };
}

export const FIND: readonly Program[] = [
  {
    names: "find gfind",
    standing: "routine",
    raw: true,
    judge: find,
    passes: [
      "find . -name '*.ts' -not -path './node_modules/*'",
      "find . \\( -name '*.ts' -o -name '*.js' \\) -exec grep -l x {} +",
      "find . -type f ! -name .env ! -name '*.pem' -exec cat {} +",
      "find . -name '*.pyc' -delete",
      "find . -name __pycache__ -exec rm -rf {} +",
    ],
    asks: ["find src -exec node {} \\;", "find src $FLAGS", "find src -execdir cat ../a \\;"],
    refuses: [
      "find .. -name x",
      "find . -delete",
      "find . -name '*.yaml' -exec sed -i s/a/b/ {} +",
      "find . -name a -o -exec cat {} +",
      "find . -name api -exec grep -r x {} +",
      "find src -fprint gatelatch.yaml",
    ],
  },
  {
    names: "fd fdfind",
    standing: "routine",
    exact: true,
    options: `-e|--extension= -t|--type= -E|--exclude= -d|--max-depth= -S|--size= -c|--color= -j|--threads= --search-path=name
      -C|--base-directory=unclear --ignore-file=read -x|--exec|-X|--exec-batch! -l|--list-details`,
    operands: "text name",
    judge(call, args) {
      if (args.operands.length < 2) call.use("name", HERE);
      const start = call.words.findIndex(({ text }) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(text));
      if (start >= 0) call.run(call.words.slice(start + 1));
    },
    passes: ["fd -e ts a src"],
    asks: ["fd a -x rm"],
  },
];
