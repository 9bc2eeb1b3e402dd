import { availableParallelism, cpus } from "node:os";

// `npm run bench` runs the usual ones, and `npm run bench -- NAME...` only those named.
// `doors:sidecar:paths` keeps to the doors and features after the colons.
// After each `---` comes the command line of another product to time beside ours: see proxy.ts, listen.ts and hook.ts.
const groups: string[][] = [[]];
for (const word of process.argv.slice(2)) {
  if (word === "---") groups.push([]);
  else groups.at(-1)?.push(word);
}
const [words = [], ...others] = groups;
const rivals = Object.fromEntries(others.map((line, index) => [`rival ${index + 1}`, line]));

type Benches = Record<string, (only: string[]) => Promise<object[]>>;

const USUAL: Benches = {
  proxy: async () => (await import("./proxy.ts")).benchProxy(rivals),
  memory: async () => (await import("./proxy.ts")).benchMemory(rivals),
  listen: async () => (await import("./listen.ts")).benchListen(rivals),
  hook: async () => (await import("./hook.ts")).benchHook(others[0]),
  engine: async () => (await import("./engine.ts")).benchEngine(),
  doors: async (only) => (await import("./doors.ts")).benchDoors(only),
  growth: async () => (await import("./growth.ts")).benchGrowth(),
  scale: async () => (await import("./scale.ts")).benchScale(100_000),
};

/** Each takes minutes, or needs Postgres. */
const LONG: Benches = {
  "scale-10m": async () => (await import("./scale.ts")).benchScale(10_000_000),
  console: async () => (await import("./console.ts")).benchConsole(),
  records: async () => (await import("./records.ts")).benchRecords(),
  fleet: async () => (await import("./fleet.ts")).benchFleet(),
  chaos: async () => (await import("./chaos.ts")).benchChaos(),
};

const BENCHES = { ...USUAL, ...LONG };
const chosen = (words.length > 0 ? words : Object.keys(USUAL)).map((word) => {
  const [name = "", ...only] = word.split(":");
  const bench = BENCHES[name];
  if (!bench) throw new Error(`There is no benchmark \`${name}\`. Choose from: ${Object.keys(BENCHES).join(", ")}.`);
  return { word, run: () => bench(only) };
});
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const { word, run } of chosen) {
  const started = performance.now();
  console.log(`\n${word}`);
  console.table(await run());
  console.log(`${Math.round((performance.now() - started) / 1000)} s`);
}
