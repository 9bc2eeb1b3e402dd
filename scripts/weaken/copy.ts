import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import type { JsonTestResults } from "vitest/reporters";
import { type Tests, testPath, type Weakening, weakened } from "./weakening.ts";

const REPOSITORY = resolve(import.meta.dirname, "../..");
const LEFT_OUT = new Set([".git", ".test-builds", "dist", "node_modules"]);
const [SOUND_BUNDLE, WEAK_BUNDLE] = [".test-builds/sound", ".test-builds/weak"];

export interface Failure {
  file: string;
  test: string;
  message: string;
}

/** A throw-away copy of the working tree, in which the source can be weakened. */
export class Copy {
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), "gatelatch-weaken-")));

  fill(): void {
    cpSync(REPOSITORY, this.root, { recursive: true, filter: (path) => !LEFT_OUT.has(relative(REPOSITORY, path)) });
    symlinkSync(join(REPOSITORY, "node_modules"), join(this.root, "node_modules"), "junction");
    this.build(SOUND_BUNDLE);
  }

  /** The first test that fails under a weakening. Throws if the tests could not be asked. */
  failureUnder(weakening: Weakening): Failure | undefined {
    const path = join(this.root, "src", weakening.file);
    const source = readFileSync(path, "utf8");
    writeFileSync(path, weakened(source, weakening));
    try {
      const { tests } = weakening;
      if (tests.bundled) this.build(WEAK_BUNDLE);
      const [failure] = this.failures(tests, tests.bundled ? WEAK_BUNDLE : SOUND_BUNDLE, "--bail=1");
      if (failure?.message.startsWith("ReferenceError")) throw new Error(`The edit is faulty: ${failure.message}`);
      return failure;
    } finally {
      writeFileSync(path, source);
    }
  }

  /** Those of the tests that also fail with nothing weakened. */
  failingAnyway(failures: readonly Failure[]): Failure[] {
    if (failures.length === 0) return [];
    const files = [...new Set(failures.map(({ file }) => file))];
    const named = failures.map(({ test }) => test.replace(/[^\w ]/g, ".")).join("|");
    const again = this.failures({ files, named }, SOUND_BUNDLE);
    return failures.filter(({ file, test }) => again.some((other) => other.file === file && other.test === test));
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true });
  }

  private build(outDir: string): void {
    const { status, stderr } = this.node("node_modules/tsdown/dist/run.mjs", ["--out-dir", outDir, "--no-dts"]);
    if (status !== 0) throw new Error(`The build failed: ${stderr}`);
  }

  private failures({ files, named = "." }: Tests, bundle: string, ...flags: string[]): Failure[] {
    const output = join(this.root, ".test-builds/report.json");
    rmSync(output, { force: true });
    const settings = ["--config=scripts/weaken/vitest.config.ts", "--reporter=json", `--outputFile=${output}`];
    const args = ["run", ...files.map(testPath), `--testNamePattern=${named}`, ...settings, ...flags];
    const { stderr } = this.node("node_modules/vitest/vitest.mjs", args, { WEAKEN_DIST: bundle });
    if (!existsSync(output)) throw new Error(`The tests did not start: ${stderr}`);
    const report: JsonTestResults = JSON.parse(readFileSync(output, "utf8"));
    const unloaded = report.testResults.find(({ message }) => message);
    if (unloaded) throw new Error(`${relative(this.root, unloaded.name)} did not run: ${unloaded.message}`);
    if (report.numPassedTests + report.numFailedTests === 0) throw new Error("Every test was skipped.");
    return report.testResults.flatMap(({ name, assertionResults }) =>
      assertionResults
        .filter(({ status }) => status === "failed")
        .map(({ fullName, failureMessages }) => ({
          file: relative(join(this.root, "test"), name).replace(".test.ts", ""),
          test: fullName,
          message: failureMessages?.[0]?.split("\n")[0] ?? "",
        })),
    );
  }

  private node(script: string, args: string[], env = {}) {
    const options = { cwd: this.root, env: { ...process.env, ...env }, maxBuffer: 1 << 30, encoding: "utf8" } as const;
    return spawnSync(process.execPath, [script, ...args], options);
  }
}
