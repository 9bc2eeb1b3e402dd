// Commands here are only judged. None is ever run.
import fc from "fast-check";
import { expect } from "vitest";
import { PROGRAMS } from "../../src/engine/shell/programs/index.ts";
import { gateWith } from "../engine/shell/support.ts";
import { AWKWARD, damaged, fuzz, joined, list, one, soup } from "./support.ts";

const { sh } = await gateWith();
const EXAMPLES = PROGRAMS.flatMap(({ passes = [], asks = [], refuses = [] }) => [...passes, ...asks, ...refuses]);
const SYNTAX = [
  ..."$`(){}[]<>|&;#*?~=!-,/",
  ...String.raw`$( ${"${"} $(( )) [[ ]] <( << <<< 2>& $' \x \u {1..3} {a,b} :- // %% @( a=( -- ;; $@ $1`.split(" "),
  ...[
    "if ",
    "; then ",
    "; fi",
    "for a in ",
    "; do ",
    "; done",
    "case a in ",
    " esac",
    "f() ",
    "while ",
    "<<E\n",
    "\nE\n",
  ],
];

function expectExplained({ verdict, findings }) {
  expect(verdict === "allow").toBe(findings.length === 0);
  for (const { message } of findings) expect(message).not.toMatch(/\bundefined\b|\[object |\bNaN\b/);
}

const anyCommand = fc.oneof(
  damaged(one(...EXAMPLES), [...SYNTAX, ...AWKWARD]),
  soup([...SYNTAX, ..."a \"'", "echo "], 12),
);
fuzz("any text gets a verdict with its reasons", 2000, [anyCommand], (command) => expectExplained(sh(command)));

const WORDS = [...new Set(EXAMPLES.flatMap((example) => example.split(" ").slice(1)))].filter(
  (word) => !/['"]/.test(word),
);
const invocation = fc.constantFrom(...PROGRAMS).chain(({ names, options = "" }) => {
  const flags = ["-", "--", ...(String(options).match(/(?<![\w-])--?[\w-]+/g) ?? [])];
  const word = fc.oneof(one(...WORDS, "''", "$a", "*"), joined(one(...flags), one("", "", "=", "=a", "a", "1")));
  return fc.tuple(one(...names.trim().split(/\s+/)), list(word, 5)).map((words) => words.flat().join(" "));
});
fuzz("any program takes any options", 2000, [invocation], (command) => expectExplained(sh(command)));

const SPELLINGS = [
  (letter) => letter,
  (letter) => letter,
  (letter) => `\\${letter}`,
  (letter) => `'${letter}'`,
  (letter) => `"${letter}"`,
  (letter) => `${letter}""`,
  (letter) => `${letter}\\\n`,
  (letter) => `$'\\x${letter.charCodeAt(0).toString(16)}'`,
  (letter) => `$'\\${letter.charCodeAt(0).toString(8)}'`,
];
const respelt = (word) => joined(...[...word].map((letter) => one(...SPELLINGS.map((spell) => spell(letter)))));
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const FRAMES = [
  ...["( @ )", "{ @; }", "true && @", "false || @", "echo a | @", 'echo "$( @ )"', "a=$( @ )", "cat <( @ )"],
  ...["if true; then @; fi", "for a in 1; do @; done", "case a in a) @;; esac", "f() { @; }; f", "true # a\n@"],
].map((frame) => (command) => frame.replace("@", () => command));
const frames = list(
  one(
    ...FRAMES,
    (inner) => `bash -c ${quote(inner)}`,
    (inner) => `eval ${quote(inner)}`,
  ),
  3,
);
const forbidden = one(
  "cat .env",
  "head -n 1 key.pem",
  "rm gatelatch.yaml",
  "cp src/a.ts ../outside/a",
  "sed -i p out/away/a",
);
const hidden = forbidden.chain((command) => joined(...command.split(" ").flatMap((word) => [respelt(word), " "])));
fuzz("no quoting or nesting hides a forbidden command", 700, [hidden, frames], (command, around) => {
  expect(sh(around.reduce((inner, frame) => frame(inner), command)).verdict).not.toBe("allow");
});

const place = one("a", "b", "a/b", "out", "out/a", "src", "near", "src/*", "..", "a/", "out/away");
const change = fc.oneof(
  joined(one("ln -s ", "ln -sfn ", "ln ", "mv ", "mv -T ", "cp -r ", "cp "), place, " ", place),
  joined(one("mkdir -p ", "rm -r ", "cd ", "cat ", "touch ", "rg a "), place),
);
fuzz("a command that reshapes the disk gets a verdict", 100, [list(change, 10), one("; ", " && ")], (steps, between) =>
  expectExplained(sh(steps.join(between))),
);

const sedPart = soup(["a", "\\/", "\\\\", "[ab]", "[[:alpha:]]", "\\[", ..."; w}#e"], 4);
const sedCommand = joined(
  fc.oneof(one("", "1", "$", "1,3", "2!", "0~2"), joined("/a", sedPart, "/")),
  fc.oneof(
    one("p", "d", "{p;}", "y/a/b/", "q5", "l 3", "=", "a b\n"),
    joined("s/a", sedPart, "/", sedPart, one("/", "/g")),
  ),
  one(";", "\n", " ; ", "\n# a\\\n"),
);
const sedEnd = one("w gatelatch.yaml", "s/a/b/w gatelatch.yaml", "1r .env", "e id", "s/a/b/ge");
fuzz("no sed script hides what follows it", 500, [list(sedCommand, 3), sedEnd], (commands, end) => {
  expect(sh(`sed ${quote(commands.join("") + end)} src/a.ts`).verdict).not.toBe("allow");
});

const awkText = soup(["a", '\\"', "\\/", "\\\\", ..."#;{}()>| "], 4);
const awkValue = fc.oneof(
  one("1", "$1", "a / 2", "a++ / 2", "(a) / 2", "a[1]"),
  joined('"', awkText, '"'),
  joined("/a", awkText, "/"),
);
const awkStatement = joined(one("a = ", "print ", "if (a) b = "), awkValue, one(";", "\n", ' # "/\n'));
const awkEnd = one(' > "gatelatch.yaml"', ' >> "gatelatch.yaml"', ' | "sh"', " > $1");
fuzz("no awk program hides where it prints", 500, [list(awkStatement, 3), awkValue, awkEnd], (before, value, end) => {
  expect(sh(`awk ${quote(`{ ${before.join("")} print ${value}${end} }`)} src/a.ts`).verdict).not.toBe("allow");
});
