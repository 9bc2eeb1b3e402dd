import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { gateWith } from "./support.ts";

const BASH = "/bin/bash";
const RUNS = 400;
const root = mkdtempSync(join(tmpdir(), "gatelatch-bash-"));
afterAll(() => rmSync(root, { recursive: true }));

/** Real Bash in an empty folder, where the only program is one that leaves a mark. */
function bash(script) {
  const env = { PATH: join(root, "bin"), HOME: root };
  return spawnSync(BASH, ["-c", script], { cwd: join(root, "empty"), env, encoding: "utf8", timeout: 5000, input: "" });
}

const sample = (pieces, maxLength, numRuns) =>
  fc.sample(fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength, size: "max" }), { seed: 6, numRuns });

describe.skipIf(!existsSync(BASH))("beside real Bash", () => {
  const marker = join(root, "marker");
  for (const folder of ["bin", "empty"]) mkdirSync(join(root, folder));
  writeFileSync(join(root, "bin", "mark"), `#!${BASH}\necho ran > '${marker}'\n`, { mode: 0o755 });

  test("a command that passes never runs a program that was not allowed", async () => {
    const { sh } = await gateWith();
    const wraps = [
      ...[
        "$(§)",
        "`§`",
        '"§"',
        "'§'",
        "$'§'",
        "\\§",
        "$((§))",
        "$[§]",
        "((§))",
        "(§)",
        "{ §; }",
        "<(§)",
        "{§,a}",
        "[§]",
      ],
      ...[
        "#§",
        "a#§",
        "§\\\n",
        "$\\\n(§)",
        "echo §",
        ": §",
        "eval §",
        "x=§",
        "x=(§)",
        "x[§]=1",
        "a[§]",
        "1 1 §",
        "1+§",
        "§ @",
      ],
      ...[
        "§; $x",
        "§; : $((x))",
        "§; eval $x",
        "[[ § ]]",
        "[[ 1 -eq § ]]",
        "[[ a =~ § ]]",
        "[[ -v § ]]",
        "let §",
        "test -v §",
      ],
      ...[
        ": <<E\n§\nE",
        ": <<'E'\n§\nE",
        ": <<E\nE\\\n\n§\nE",
        ": <<-E\n\tE\n§",
        ": <<<§",
        "case § in a) ;; esac",
        "case a in §) ;; esac",
      ],
      ...[
        "for x in §; do :; done",
        "for ((§;0;)); do :; done",
        "f() { §; }; f",
        "trap § EXIT",
        "export x=§",
        "declare -a x=§",
        "printf %d §",
      ],
      ...["x:-§", "x:=§", "x#§", "x/§", "x/a/§", "x:§", "PWD:§", "x[§]", "#x[§]", "PWD:+§"].map(
        (inner) => `\${${inner}}`,
      ),
      ...['§"', "'§", "§)", "§}", "\\\\§", "§\n", "\n§", ";§", "§\r"],
    ];
    const commands = sample(wraps, 5, RUNS * 10).map((layers) =>
      layers.reduce((inner, wrap) => wrap.split("§").join(inner), "mark"),
    );
    const passing = [...new Set(commands)].filter((command) => sh(command).verdict === "allow").slice(0, RUNS);
    expect(passing.length).toBeGreaterThan(100);
    const ranMark = (command) => {
      rmSync(marker, { force: true });
      bash(`${command}\nwait`);
      return existsSync(marker) && readFileSync(marker, "utf8") !== "";
    };
    expect(ranMark("echo $(mark)")).toBe(true);
    expect(passing.filter(ranMark)).toEqual([]);
  }, 60_000);

  test("the exclusion that a refusal gives keeps the real programs out of the file", async () => {
    const { sh } = await gateWith();
    const folder = join(root, "ws");
    mkdirSync(join(folder, "api"), { recursive: true });
    for (const file of [".env", "api/.env", "key.pem"]) writeFileSync(join(folder, file), "x hidden\n");
    writeFileSync(join(folder, "a.ts"), "x shown\n");
    const env = { PATH: process.env.PATH, HOME: root };
    const run = (command) => spawnSync(BASH, ["-c", command], { cwd: folder, env, encoding: "utf8" }).stdout;
    run("git init -q && git add .");
    for (const command of ["grep -r x . §", "git grep x -- §", "find . -type f § -exec cat {} +"]) {
      const bare = command.replace("§", "");
      const mended = command.replace("§", /add `([^`]+)`/.exec(sh(bare).text)[1]);
      expect([
        run(bare).includes("x hidden"),
        run(mended).includes("x hidden"),
        run(mended).includes("x shown"),
      ]).toEqual([true, false, true]);
    }
  });

  test("the words that are judged are the words that Bash makes", async () => {
    const { sh } = await gateWith();
    const pieces = [
      "a",
      "b",
      "{",
      "{",
      "}",
      "}",
      ",",
      ",",
      "1..3",
      "{a,b}",
      "''",
      "'{'",
      '"c d"',
      "\\,",
      "\\ ",
      "$v",
      '"$v"',
      "$e",
      "$'\\x41'",
    ];
    const start = "v='p  q'; e=;";
    const words = sample(pieces, 8, RUNS * 2).map((parts) => parts.join(""));
    writeFileSync(join(root, "words"), `${start}${words.map((word) => `set -- ${word}; echo "$*."`).join("\n")}`);
    const printed = bash(". ~/words").stdout.split("\n");
    const differences = words.flatMap((word, index) => {
      const { findings } = sh(`${start} set -- ${word}; other "$*."`);
      const seen = /^`other (.*)` is not under/.exec(findings[0].message)?.[1];
      return findings[0].code === "command_unclear" || seen.includes("…") || seen === printed[index]
        ? []
        : [[word, seen, printed[index]]];
    });
    expect(differences).toEqual([]);
  });
});
