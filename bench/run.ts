import { availableParallelism, cpus } from "node:os";

// `npm run bench` runs them all, and `npm run bench -- NAME...` only those named.
// After a second `--` comes the command line of another product's hook, to time beside ours.
const words = process.argv.slice(2);
const other = words.includes("--") ? words.splice(words.indexOf("--")).slice(1) : [];
const BENCHES: Record<string, () => Promise<object[]>> = {
  proxy: async () => (await import("./proxy.ts")).benchProxy(),
  library: async () => (await import("./library.ts")).benchLibrary(),
  sidecar: async () => (await import("./sidecar.ts")).benchSidecar(),
  hook: async () => (await import("./hook.ts")).benchHook(other),
  console: async () => (await import("./console.ts")).benchConsole(),
};

const names = words.length > 0 ? words : Object.keys(BENCHES);
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of names) {
  const bench = BENCHES[name];
  if (!bench) throw new Error(`There is no benchmark \`${name}\`. Choose from: ${Object.keys(BENCHES).join(", ")}.`);
  console.log(`\n${name}`);
  console.table(await bench());
}
