import { describe, expect, test } from "vitest";
import { gateWith } from "./support.ts";

const { sh } = await gateWith();
const each = (summary, commands) =>
  test.each(commands)(`${summary}: %j`, (command) => expect(sh(command).summary, sh(command).text).toMatch(summary));

describe("a name that the command makes is followed through its copies", () => {
  each(/^deny gate_protected/, [
    "mkdir d; touch d/gatelatch.yaml; cp d/* .",
    "mkdir d; echo a > d/gatelatch.yaml; mv d/*.yaml .",
    "mkdir d; cp src/a.ts d/gatelatch.yaml; cp -r d/. .",
    "mkdir d; mv src/a.ts d/gatelatch.yaml; cp -rT d .",
    "touch src/gatelatch.yaml; for f in src/*; do cp $f .; done",
    "mkdir d e; touch d/gatelatch.yaml; cp d/* e; cp e/* .",
    "mkdir d; touch d/gatelatch.yaml; mv d e; cp e/* .",
    "false && touch d; mkdir d; touch d/gatelatch.yaml; cp d/* .",
    "(sleep 1; cp src/* .) & touch src/gatelatch.yaml",
  ]);
  each(/^deny path_outside_workspace/, ["mkdir d; touch d/dangling; cp d/* out/"]);
  each(/^ask needs_human/, ["mkdir -p d/workflows; echo a > d/workflows/a.yml; mv d .github"]);
  each(/^allow/, [
    "mkdir d; touch d/a; cp d/* out/ && mv d e && cat e/a",
    "mkdir d; for i in {1..60}; do mv src/$i d/$i; done",
    "echo a > t && mv t src/a.ts",
    "rm -rf dist && cp -r src dist && cat dist/a.ts",
    "rm -rf dist && mkdir dist && mv src/a.ts dist && ls dist",
  ]);
});

describe("a destination that looks like a folder may not be one by then", () => {
  each(/^deny/, [
    "rm -r src; ln -s /top/ws/gatelatch.yaml src; echo a > src",
    "false && mkdir x; ln -s /top/ws/gatelatch.yaml x; echo a > x",
    "mv src old; mv settings src; cat src",
    "rm -r src out; ln -s /top/ws/gatelatch.yaml src; ln -s src out; echo a > out",
  ]);
  each(/^ask command_unclear/, ["rm near; mkdir near", "rm src/a.ts; mkdir src/a.ts"]);
  each(/^allow/, [
    "mkdir -p out/bin && ln -s ../../src/a.ts out/bin",
    "rm -r out; mkdir out; ln -s ../src out/s",
    "ln -s ../a out; ln -s ../b out; ln -s ../c out; ln -s ../d out; ls out",
  ]);
});
