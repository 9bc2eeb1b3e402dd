import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gateWith } from "./support.ts";

const TESTS = "shell:npm test";
const { sh, call } = await gateWith({
  shell: { default: "allow", after: { "npm run deploy": ["npm test"], "./ship.sh": [{ tool: "review" }] } },
  tools: { review: "allow", release: { action: "allow", after: ["review", { shell: "npm test" }] } },
});

test.each([
  "npm test",
  "npm test 2>&1 > out/log",
  "cd src && npm test",
  "cd src || exit 1; npm test",
  "echo start; npm test",
  "npm test && echo passed",
  "CI=1 timeout 60 npm test",
  "bash -lc 'npm test'",
  "(cd src && { npm test; })",
  "yes | npm test",
  "npm test || npm test",
])("the success of `%s` proves the tests", (command) => {
  expect(sh(command).milestones).toEqual([TESTS]);
});

test.each([
  "npm test || true",
  "true || npm test",
  "npm test | tail",
  "npm test; echo",
  "npm test &",
  "! npm test",
  "echo $(npm test)",
  "echo npm test",
  "npm test --help",
  "npm test -- --passWithNoTests none",
  "./npm test",
  "if npm test; then true; fi",
  "for f in src/*; do npm test; done",
  "exit 0; npm test",
  "exec true; npm test",
  "set -n; npm test",
  "bash -n -c 'npm test'",
  "trap 'exit 0' EXIT; npm test",
  "npm() { true; }; npm test",
  "PATH=out npm test",
  "xargs -r npm test",
  "env --help npm test",
  "setsid npm test",
  "bash -c 'npm test; true'",
  "bash -c true npm test",
])("the success of `%s` does not", (command) => {
  expect(sh(command).milestones).toEqual([]);
});

test("nor does a tool that runs it in the background, or among other commands", () => {
  expect(call("shell", { command: "npm test", run_in_background: true }).milestones).toEqual([]);
  expect(call("shell", { command: ["npm test", "echo done"] }).milestones).toEqual([]);
  expect(call("shell", { command: ["bash", "-c", "npm test"], run_in_background: false }).milestones).toEqual([TESTS]);
});

test.each([
  ["npm test && npm run deploy", []],
  ["npm test && echo ok && (cd src; npm run deploy)", []],
  ["if npm test; then npm run deploy; fi", []],
  ["npm run build", []],
  ["npm run deploy", [TESTS]],
  ["npm --silent run-script deploy -- --prod", [TESTS]],
  ["sh -c 'npm run deploy'", [TESTS]],
  ['npm run "$TASK"', [TESTS]],
  ["npm test; npm run deploy", [TESTS]],
  ["npm test || npm run deploy", [TESTS]],
  ["npm test || true && npm run deploy", [TESTS]],
  ["npm test && true; npm run deploy", [TESTS]],
  ["npm test && true || npm run deploy", [TESTS]],
  ["npm test | tail && npm run deploy", [TESTS]],
  ["npm run deploy && npm test", [TESTS]],
  ["bash ship.sh", ["tool:review"]],
])("`%s` still needs %j", (command, needs) => {
  expect(sh(command).needs).toEqual(needs);
});

test("tools reach and need milestones too", () => {
  expect(call("review", {}).milestones).toEqual(["tool:review"]);
  expect(call("release", {})).toMatchObject({ needs: ["tool:review", TESTS], milestones: [] });
});

test("Bash never succeeds with failing tests where the gate saw proof, nor deploys where it needed none", () => {
  const { script } = fc.letrec((tie) => ({
    script: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("npm test", "npm test", "npm run deploy", "true", "false", "exit 0", "exit 1", "exec true"),
      fc
        .tuple(tie("script"), fc.constantFrom("&&", "&&", "||", ";", "|"), tie("script"))
        .map((parts) => parts.join(" ")),
      fc
        .tuple(fc.constantFrom("( _ )", "{ _; }", "{ ! { _; }; }", "if _; then npm run deploy; fi"), tie("script"))
        .map(([shape, inner]) => shape.replace("_", () => inner)),
    ),
  }));
  const scripts = fc.sample(script, { seed: 7, numRuns: 400 });
  const stub = 'npm() { [ "$1" = run ] && printf deployed, >&3; }; exec 3>&1';
  const program = [stub, ...scripts.map((each) => `( ${each} ) >/dev/null; echo $?`)].join("\n");
  const ran = spawnSync("bash", ["-c", program], { encoding: "utf8" }).stdout.trim().split("\n");
  expect(ran).toHaveLength(scripts.length);
  const judged = scripts.map((each) => sh(each));
  const wrong = scripts.filter((_, index) => {
    const { milestones, needs } = judged[index];
    return (
      (milestones.length > 0 && /(?:^|,)0$/.test(ran[index])) || (needs.length === 0 && ran[index].includes("deployed"))
    );
  });
  expect(wrong).toEqual([]);
  expect(judged.filter(({ milestones }) => milestones.length > 0).length).toBeGreaterThan(20);
});
