import { availableParallelism, cpus } from "node:os";

// `npm run bench` runs them all, and `npm run bench -- NAME...` only those named.
// After each `---` comes the command line of another product to time beside ours: see hook.ts and listen.ts.
const groups: string[][] = [[]];
for (const word of process.argv.slice(2)) {
  if (word === "---") groups.push([]);
  else groups.at(-1)?.push(word);
}
const [words = [], ...others] = groups;
const BENCHES: Record<string, () => Promise<object[]>> = {
  proxy: async () => (await import("./proxy.ts")).benchProxy(),
  engine: async () => (await import("./engine.ts")).benchEngine(),
  library: async () => (await import("./library.ts")).benchLibrary(),
  sidecar: async () => (await import("./sidecar.ts")).benchSidecar(),
  listen: async () =>
    (await import("./listen.ts")).benchListen(
      Object.fromEntries(others.map((line, index) => [`rival ${index + 1}`, line])),
    ),
  hook: async () => (await import("./hook.ts")).benchHook(others[0]),
  console: async () => (await import("./console.ts")).benchConsole(),
  records: async () => (await import("./records.ts")).benchRecords(),
  replay: async () => (await import("./replay.ts")).benchReplay(),
  fleet: async () => (await import("./fleet.ts")).benchFleet(),
  chaos: async () => (await import("./chaos.ts")).benchChaos(),
};

const names = words.length > 0 ? words : Object.keys(BENCHES);
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of names) {
  const bench = BENCHES[name];
  if (!bench) throw new Error(`There is no benchmark \`${name}\`. Choose from: ${Object.keys(BENCHES).join(", ")}.`);
  console.log(`\n${name}`);
  console.table(await bench());
}
