import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { KeptLandmarks } from "../../src/engine/paths/kept-landmarks.ts";
import { memoryDisk } from "../../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../../src/engine/paths/survey.ts";
import { gatherDisk } from "../../src/gate/disk.ts";

test("whatever changes between calls, each gets the facts that a first call would", () => {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "gatelatch-kept-")));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  onTestFinished(() => vi.unstubAllEnvs());
  const NAMES = [
    "home",
    "home/.ssh",
    "home/.claude",
    "home/.netrc",
    "ws",
    "ws/out",
    "ws/p.yaml",
    "ws/x",
    "state",
    "far",
  ];
  const name = fc.constantFrom(...NAMES).map((each) => join(root, each));
  const CHANGES = {
    folder: (path) => fs.mkdirSync(path, { recursive: true }),
    file: (path) => fs.writeFileSync(path, ""),
    link: (path, other) => fs.symlinkSync(other, path),
    hardLink: (path, other) => fs.linkSync(other, path),
    move: (path, other) => fs.renameSync(path, other),
    remove: (path) => fs.rmSync(path, { recursive: true }),
    home: (path) => vi.stubEnv("HOME", path),
    variable: (path) => vi.stubEnv("CODEX_HOME", path),
    none() {},
  };
  vi.stubEnv("HOME", join(root, "home"));
  const places = [join(root, "ws"), join(root, "ws/out")];
  const own = { stateFolder: join(root, "state") };
  const step = fc.tuple(fc.constantFrom(...Object.keys(CHANGES)), name, name, name, fc.boolean(), fc.boolean());
  for (const [change, first, second, path, write, recursive] of fc.sample(step, { seed: 1, numRuns: 600 })) {
    try {
      CHANGES[change](first, second);
    } catch {
      // Many changes are not possible where they fall.
    }
    const needs = { paths: [{ path, write, recursive }], places, policyFiles: [join(root, "ws/p.yaml")], watch: [] };
    const facts = gatherDisk(needs, own);
    expect(facts).toEqual(gatherDisk({ ...needs, places: [...places] }, own));
    const moved = write && process.env.CODEX_HOME && `${process.env.CODEX_HOME}/config.toml/`;
    if (moved) expect(facts.guarded.flatMap(({ keys }) => keys)).toContain(moved);
  }
});

test("a folder that only the call shows to ignore case is folded for the landmarks too", () => {
  const [exact, caseless] = [false, true].map((each) => memoryDisk({ caseless: each, files: ["/ws/odd/Notes"] }));
  const under = (path) => (path.startsWith("/ws/odd/") ? caseless : exact);
  const disk = { ...exact, entry: (path) => under(path).entry(path) };
  const needs = {
    paths: [{ path: "/ws/odd/notes", write: true }],
    places: ["/ws/odd/Vault"],
    policyFiles: [],
    watch: [],
  };
  const kept = new KeptLandmarks(needs, disk, []);
  const facts = surveyDisk(needs, disk, [], kept);
  expect(facts).toEqual(surveyDisk(needs, disk));
  expect(facts.places).not.toEqual(kept.facts.places);
});

test("a second mount of a landmark's folder is found", () => {
  const plain = memoryDisk({ files: ["/ws/state/ledger"] });
  const disk = { ...plain, entry: (path) => plain.entry(path.replace(/^\/mount/, "/ws")) };
  const needs = { paths: [{ path: "/mount/state/ledger", write: true }], places: [], policyFiles: [], watch: [] };
  const own = [{ kind: "state", path: "/ws/state" }];
  const { aliases } = surveyDisk(needs, disk, own, new KeptLandmarks(needs, disk, own)).paths[0];
  expect(aliases.map(({ path }) => path)).toEqual(["/ws/state/ledger"]);
});
