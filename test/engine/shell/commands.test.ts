// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell expansions
import { describe, expect, test } from "vitest";
import { MAX_COMMAND } from "../../../src/engine/shell/follow.ts";
import { gateWith } from "./support.ts";

const shell = {
  allow: ["npm test", "make check", "git push", "git reset", "./out/run.sh", "python3", "curl", "sudo apt-get update"],
  ask: ["curl -X DELETE", "git push origin main"],
  deny: ["git push --force", "pnpm", "git reset --hard", "rm -rf", "npm publish", "find -delete", "helm uninstall"],
};
const { sh, call } = await gateWith({ shell });
const each = (summary, commands) =>
  test.each(commands)(`${summary}: %j`, (command) => expect(sh(command).summary, sh(command).text).toMatch(summary));

const ALLOWED = /^allow$/;
const ASKS = /^ask needs_human$/;
const UNCLEAR = /^ask command_unclear/;
const DENIED = /^deny command_denied/;

describe("every command that would run is judged", () => {
  each(DENIED, [
    ...[
      "ls; pnpm i",
      "ls && pnpm i",
      "true || pnpm i",
      "ls | pnpm i",
      "pnpm i &",
      "! pnpm i",
      "time pnpm i",
      "(pnpm i)",
    ],
    ...[
      "echo $(pnpm -v)",
      'echo "`pnpm -v`"',
      "cat <(pnpm -v)",
      "echo > >(pnpm -v)",
      "x=$(pnpm -v)",
      "x=(a $(pnpm -v))",
    ],
    ...["echo ${x:-$(pnpm -v)}", "echo $((1 + $(pnpm -v)))", "[[ -n $(pnpm -v) ]]", "cat <<E\n$(pnpm -v)\nE"],
    ...["if false; then :; else pnpm i; fi", "until pnpm i; do :; done", "case a in b) pnpm i;; esac", "coproc pnpm i"],
    ...[
      "f() { pnpm i; }",
      'f() { "$@"; }; f pnpm i',
      "for p in ls pnpm; do $p i; done",
      "p=pn; ${p}pm i",
      "exit; pnpm i",
    ],
    ...[
      "p'np'm i",
      "\\pnpm i",
      "$'\\x70npm' i",
      "{pnpm,i}",
      "pn\\\npm i",
      "/usr/bin/pnpm i",
      "PNPM.cmd i",
      "./out/pnpm",
    ],
    ...["env A=1 nice timeout 5 pnpm i", "sudo -u a pnpm i", "echo i | xargs pnpm", "find src -exec pnpm i {} +"],
    ...[
      "eval pnpm i",
      "sh -c 'pnpm i'",
      "bash <<E\npnpm i\nE",
      "echo pnpm i | sh",
      "trap 'pnpm i' EXIT",
      "alias p=pnpm",
    ],
    ...["npx pnpm@9 i", "corepack pnpm i", "python3 -m pnpm", "bash out/pnpm", 'sh -c "pnpm $X"', "ls; pnpm i 'open"],
  ]);
  each(ASKS, ["cd src && node job.js", "./ls", "out/cat src/a.ts", "npm install", "make", "sudo apt-get remove a"]);
  each(ASKS, ["find src | xargs other", "echo a | xargs other", "cd src && ./out/run.sh", "timeout 5 npm run test"]);
  each(ALLOWED, ["/bin/ls", "cd out && ./run.sh", "out/run.sh a", "sudo apt-get update -q", "npm test -- -t 'a b'"]);

  test("the strictest part is named", () => {
    expect(
      sh("ls && node job.js; pnpm add a").findings.map(({ action, message }) => [action, message.split("`")[1]]),
    ).toEqual([
      ["ask", "node job.js"],
      ["deny", "pnpm add a"],
    ]);
  });
});

describe("quoted text is data", () => {
  each(ALLOWED, [
    ...["echo 'pnpm i; rm -rf /'", "grep -e '$(pnpm i)' src/a.ts", "# pnpm i\nls", "cat > out/a <<'E'\nit's `pnpm`\nE"],
    ...[
      "npm test 2>&1 >/dev/null | tail",
      "npm test &>out/log",
      "echo a >&2",
      "cat '*'",
      "python3 - <<E\nprint('/etc')\nE",
      "",
    ],
  ]);
});

describe("ask and deny entries match every spelling", () => {
  each(DENIED, [
    ...["git push -f", "git push origin a --force", "git push -uf origin a", "git push origin +a", "git push --mirror"],
    ...["git -C src -c color.ui=no push -f", "git reset --har", "git reset HEAD~1 --hard", "f=--force; git push $f"],
    ...[
      "rm -fr out",
      "rm -R --force out",
      "rm out -r -f",
      "rm --rec --for out",
      "npm --loglevel info pub",
      "find out -name a -delete",
    ],
    "helm -n web uninstall a",
  ]);
  each(ASKS, ["curl --request=delete https://example.com", "git push origin HEAD:main", "git push --force-with-lease"]);
  each(ASKS, ["git commit -m push --force", "helm list uninstall"]);
  each(ALLOWED, [
    "git push origin a",
    "git push -o -f",
    "git reset --soft",
    "rm -r out",
    "rm -r -- -f",
    "find out -type d -depth",
  ]);
  each(UNCLEAR, [
    "git push $FLAGS",
    'git push origin "$(cat out/old.txt)"',
    "git $(cat out/old.txt)",
    "git push --forc?",
  ]);

  test("order and a default never soften a denial", async () => {
    for (const fallback of ["allow", "ask", "deny"]) {
      const gate = await gateWith({ shell: { default: fallback, allow: ["git"], ask: ["git"], deny: ["git reset"] } });
      expect(["git reset HEAD~1", "git log", "other", "$X"].map((command) => gate.sh(command).verdict)).toEqual([
        "deny",
        "ask",
        fallback,
        fallback === "deny" ? "deny" : "ask",
      ]);
    }
  });
});

describe("what cannot be known is unclear", () => {
  each(UNCLEAR, [
    ...[
      "$TOOL a",
      "l? src",
      "cat $F",
      "cat $(cat out/old.txt)",
      "sh",
      "cat out/old.txt | bash",
      "echo 'open",
      "ls @(a|b)",
    ],
    ...[
      "PATH=out ls",
      "export LD_PRELOAD=out/a",
      "for PATH in out; do ls; done",
      "IFS=/",
      "GIT_PAGER=sh git log",
      "HOME=out",
    ],
    ...[
      "x='a[$(pnpm)]'; echo $((x))",
      "x='a[$(pnpm)]'; [[ $x -eq 1 ]]",
      "echo ${!x}",
      "echo ${x@P}",
      "((PATH=1))",
      "echo ${ ls; }",
    ],
    ...["ls() { echo; }", "f() { f; }; f", "x=(`pnpm`)}", "cat {../{a,b}}", "cat $!/etc/passwd", "x=$API_KEY; echo $x"],
    ...["cat $(echo src <none)/etc/passwd", "/usr/bin/time -f s* ls", "bash <<'E'\nread a\necho '\npnpm\n'\nE"],
    ...[
      "touch ./-i; sed -n p *.yaml",
      "while :; do cd src; done; cat a.ts",
      "export f=a; unset f; f=src; sh -c 'cat $f/etc'",
    ],
  ]);
  each(ALLOWED, [
    ...[
      "FILE_PATH=src/a.ts; cat $FILE_PATH",
      "CI=1 LANG=C npm test",
      "GIT_PAGER=cat git log",
      "cat $PWD/src/a.ts",
      "echo $X ${Y:-a}",
    ],
    ...["i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done", "for ((i = 0; i < 3; i++)); do sed -n ${i}p src/a.ts; done"],
    ...[
      'for f in src/*.ts; do wc -l "$f"; done',
      "for i in {1..1000}; do touch out/$i; done",
      "npm test; echo $?",
      '[ -n "$API_KEY" ]',
    ],
  ]);

  test("a dialect with no parser asks", () => {
    expect(call("powershell", { command: "ls" }).summary).toBe("ask command_unclear");
  });
});

describe("`PYTHONPATH` may name readable folders for a program that imports from the workspace anyway", () => {
  each(ALLOWED, ["PYTHONPATH=. python3 a.py", "CI=1 PYTHONPATH=$PWD/src:$PYTHONPATH python3 -m pytest"]);
  each(UNCLEAR, [
    "PYTHONPATH=out npm test",
    "export PYTHONPATH=out",
    "PYTHONPATH=$X python3",
    "PYTHONPATH=.:~/a python3",
  ]);
  each(/^deny path_outside_workspace/, ["PYTHONPATH=.:../outside python3 a.py"]);

  test("but not for one script that is allowed", async () => {
    const gate = await gateWith({ shell: { allow: ["python3 src/tool.py"] } });
    expect(gate.sh("PYTHONPATH=out python3 src/tool.py").summary).toBe("ask command_unclear");
  });
});

describe("a secret in a variable goes only to a program that is allowed", () => {
  each(UNCLEAR, [
    ...["echo ${x:-$API_KEY}", "echo ${PWD/a/$API_KEY}", ": ${x?$API_KEY}", "npm test ${x?$API_KEY}", "exit $API_KEY"],
    ...["a=($API_KEY); echo $a", "read a <<< $API_KEY", "set -- $API_KEY", "echo $((API_KEY))", "[ $API_KEY -eq 1 ]"],
    ...[
      "[[ $API_KEY =~ (.*) ]]",
      "for a in $API_KEY; do :; done",
      'set -x; [ -n "$API_KEY" ]',
      "bash -xc 'npm test $API_KEY'",
    ],
  ]);
  each(ALLOWED, [
    ...['[ -z "${API_KEY:-}" ]', "[[ -n $API_KEY ]]", "echo ${API_KEY:+set} ${#API_KEY} $TOKEN_COUNT"],
    ...['KEY="$API_KEY" npm test', 'timeout 9 curl -H "Key: $API_KEY" https://example.com'],
  ]);
});

describe("operands and redirections get the path rules", () => {
  each(/^deny path_denied/, [
    ...["cat < .env", "cat .{env,a}", "cat .e*", "cat api/../.env", "f=.env; cat $f", "cd api && cat .env"],
    ...[
      "f=a; true && f=.env; cat $f",
      "if true; then cd api; fi; cat ../ws/.env",
      "python3 a.py --env=.env",
      "(cd api; cat .env)",
    ],
    ...["cat *", "ln -s ../api out/l && cat out/l/.env", "mkdir d && ln -s ../.env d", "echo a > .env.local"],
  ]);
  each(/^deny path_outside_workspace/, [
    ...[
      "echo a >> ../a",
      "echo a >& ../a",
      "{ ls; } > out/away/a",
      "cat ~/a",
      "cat ${HOME}/a",
      "cd ../outside && npm test",
    ],
    ...[
      "true && cd src; cat ../a",
      "cd out/far && cd .. && cat private.txt",
      "cat .?/outside/private.txt",
      "npm test /etc/passwd",
    ],
    ...[
      "ln -s .. up; echo a > up/a",
      "cp -r out copy; cat copy/away/private.txt",
      "mv out/away src/l; cat src/l/private.txt",
    ],
  ]);
  each(/^deny gate_protected/, [
    "echo a >> gatelatch.yaml",
    "exec 3< gatelatch.yaml",
    "cat ~/state/a",
    "sed -i d *.yaml",
  ]);
  each(ALLOWED, [
    "cat gatelatch.yaml",
    "(cd src); cat src/a.ts",
    "cd .. && cat ws/src/a.ts",
    "cat near/*",
    "ls *",
    "rm -f out/py; ln -s ../src out/py",
  ]);

  test("a folder that is unknown is never guessed", () => {
    expect([sh("cat a", {}).summary, sh("cat /top/ws/src/a.ts", {}).summary]).toEqual(["deny path_relative", "allow"]);
  });

  test("a failed `cd` is given as the reason", () => expect(sh("cd none; cat ../out/old.txt").text).toContain("`&&`"));
});

describe("destinations get the network rules", () => {
  each(/^deny .*address_not_public/, [
    "curl https://10.0.0.1",
    "echo a > /dev/tcp/10.0.0.1/80",
    "npm test --api=https://10.0.0.1",
  ]);
  each(/^deny url_not_https/, ["curl example.com", "git push http://example.com/a.git"]);
  each(UNCLEAR, ['curl "https://$HOST/"', "cat < /dev/tcp/example.com/80", "curl 'https://{a,b}.example.com'"]);
  each(ALLOWED, ["curl https://example.com/?a=1", "echo http://10.0.0.1"]);
});

describe("an ask says what a grant would cover", () => {
  test.each([
    ["git -C src commit -m a", ["program:git commit"]],
    ["bash -c 'npm i a'", ["program:npm install"]],
    ["node job.js", ["program:node"]],
    ["npx -y tsc --noEmit", ["program:npx tsc"]],
    ["bash out/a.sh", ["program:bash out/a.sh"]],
    ["git push origin main", ["program:git push origin main"]],
    ["curl http://localhost:3000/a", ["host:localhost:3000"]],
    ["echo a >> .git/config", ["write:/top/ws/.git/config"]],
    ["$TOOL", [undefined]],
    ["sh", [undefined]],
  ])("%s", (command, scopes) => expect(sh(command).findings.map(({ scope }) => scope)).toEqual(scopes));
});

describe("the forms of a call", () => {
  test("a list is a program and its words", () => {
    const verdicts = [
      ["bash", "-lc", "pnpm i"],
      ["echo", "a; pnpm i"],
      ["cat", ".e*"],
      ["ls -l", "pnpm i"],
    ].map((words) => sh(words).verdict);
    expect(verdicts).toEqual(["deny", "allow", "allow", "deny"]);
    expect(call("shell", { command: "git", args: ["push", "-f"] }).verdict).toBe("deny");
    expect(sh(7).summary).toBe("deny argument_invalid");
  });

  test("a folder argument is trusted only if the policy names it", () => {
    const command = "cat ../out/old.txt";
    expect(call("shell", { command, cwd: "src" }).verdict).toBe("allow");
    expect(call("shell", { command, workdir: "src" }).verdict).toBe("deny");
    expect(call("shell", { command: "cat .env", cwd: "/top/ws/api" }, {}).summary).toBe("deny path_denied");
  });

  test("without `routine`, only the entries pass", async () => {
    const tools = { shell: { action: "allow", args: { command: "shell" } } };
    const gate = await gateWith({ extends: [], tools, shell: { allow: ["git"] } });
    expect(["cd src && git log", "ls"].map((command) => gate.sh(command).verdict)).toEqual(["allow", "ask"]);
  });

  test("a secret is not repeated in a message or a scope", () => {
    const token = `ghp_${"aB3dE6gH9".repeat(4)}`;
    expect(JSON.stringify(sh(`bash ${"a".repeat(60)}/${token} ${"b".repeat(200)}`).findings)).not.toContain("ghp_");
  });

  test.each([
    ["size", `echo ${"a".repeat(MAX_COMMAND)}`],
    ["nesting", `${"$(echo ".repeat(5000)}a${")".repeat(5000)}`],
    ["braces", `echo ${"{a,b}".repeat(40)}`],
    ["doubling", `x=a; ${"x=$x$x; ".repeat(60)}`],
    ["evaluation", "x='eval $x'; eval $x"],
    ["here-documents", `cat ${"<<E ".repeat(200_000)}`],
    ["a NUL", "ls\0; pnpm"],
  ])("too much is refused: %s", (_, command) => expect(sh(command).summary).toMatch(/^deny command_unclear/));
});
