import { defineConfig } from "tsdown";

// Libraries are bundled, because loading them file by file triples the start-up time.
export default defineConfig({
  entry: { cli: "src/cli/main.ts" },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  deps: { onlyBundle: false },
  outputOptions: { chunkFileNames: "parts/[name]-[hash].js" },
  logLevel: "warn",
});
