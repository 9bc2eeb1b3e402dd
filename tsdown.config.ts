import { defineConfig, type UserConfig } from "tsdown";
import { finishCli } from "./scripts/finish-cli.ts";

// Libraries are bundled, because loading them file by file triples the start-up time.
const common = {
  platform: "node",
  target: "node20.19",
  deps: { onlyBundle: false },
  logLevel: "warn",
} satisfies UserConfig;

// See src/cli/launcher.ts for why the command is CommonJS.
const command = {
  ...common,
  format: "cjs",
  dts: false,
  checks: { legacyCjs: false },
  outputOptions: { entryFileNames: "[name].js", chunkFileNames: "cli/[name]-[hash].js", dynamicImportInCjs: false },
} satisfies UserConfig;

export default defineConfig([
  { ...command, entry: { cli: "src/cli/launcher.ts" } },
  {
    ...command,
    entry: { "cli/main": "src/cli/main.ts" },
    hooks: { "build:done": ({ options }) => finishCli(options.outDir) },
  },
]);
