import { availableParallelism, cpus } from "node:os";

// `npm run bench` runs them all, and `npm run bench -- NAME...` only those named.
const BENCHES: Record<string, () => Promise<object[]>> = {
  proxy: async () => (await import("./proxy.ts")).benchProxy(),
  library: async () => (await import("./library.ts")).benchLibrary(),
  sidecar: async () => (await import("./sidecar.ts")).benchSidecar(),
  console: async () => (await import("./console.ts")).benchConsole(),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES);
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of names) {
  const bench = BENCHES[name];
  if (!bench) throw new Error(`There is no benchmark \`${name}\`. Choose from: ${Object.keys(BENCHES).join(", ")}.`);
  console.log(`\n${name}`);
  console.table(await bench());
}
