import { defineConfig, type UserConfig } from "tsdown";
import { dropExamples } from "./scripts/drop-examples.ts";
import { finishCli } from "./scripts/finish-cli.ts";
import { finishWeb } from "./scripts/finish-web.ts";
import { notices } from "./scripts/notices.ts";

// Libraries are bundled, because loading them file by file triples the start-up time.
const common = {
  platform: "node",
  target: "node20.19",
  deps: { onlyBundle: false },
  logLevel: "warn",
  checks: { pluginTimings: false },
  plugins: [notices()],
} satisfies UserConfig;

// The CommonJS builds of jsonc-parser and OpenTelemetry load their files in ways that the bundler cannot follow.
const preferModules = { inputOptions: { resolve: { mainFields: ["module", "main"] } } } satisfies UserConfig;

// See src/cli/launcher.ts for why the command is CommonJS.
const command = {
  ...common,
  ...preferModules,
  format: "cjs",
  dts: false,
  // The library's optional peers may not be installed.
  deps: { ...common.deps, alwaysBundle: [/^@modelcontextprotocol\//] },
  checks: { ...common.checks, legacyCjs: false },
  outputOptions: { entryFileNames: "[name].js", chunkFileNames: "cli/[name]-[hash].js", dynamicImportInCjs: false },
} satisfies UserConfig;

// dist/package.json marks `.js` as CommonJS, so the library is `.mjs`.
const library = {
  ...common,
  ...preferModules,
  format: "esm",
  dts: true,
  fixedExtension: true,
  outputOptions: { chunkFileNames: "lib/parts/[name]-[hash].mjs" },
} satisfies UserConfig;

// The launcher and the parts are built side by side, and the last step needs both.
let built = 0;
const whenCommandIsBuilt: UserConfig["hooks"] = {
  "build:done": ({ options }) => (++built % 2 === 0 ? finishCli(options.outDir) : undefined),
};

const ADAPTERS = ["ai", "langchain", "mcp", "openai-agents"];

export default defineConfig([
  { ...command, entry: { cli: "src/cli/launcher.ts" }, hooks: whenCommandIsBuilt },
  {
    ...command,
    entry: { "cli/main": "src/cli/main.ts" },
    plugins: [...common.plugins, dropExamples()],
    minify: { compress: true, mangle: { keepNames: true }, codegen: true },
    outputOptions: {
      ...command.outputOptions,
      externalLiveBindings: false,
      comments: { legal: true, jsdoc: false, annotation: false },
      // What every hook imports is one part, and what any admission needs is another. Fifty parts take longer to load.
      codeSplitting: {
        groups: [
          { name: "first", tags: ["$initial"], test: (id) => !/cli[/\\]main\.ts$/.test(id), priority: 1 },
          { name: "gate", test: /hook-gate\.ts$/ },
        ],
      },
    },
    hooks: whenCommandIsBuilt,
  },
  {
    ...library,
    entry: {
      "lib/index": "src/doors/library/index.ts",
      ...Object.fromEntries(ADAPTERS.map((name) => [`lib/${name}`, `src/doors/library/adapters/${name}.ts`])),
    },
  },
  // Built apart, so that it shares no part with code that needs Node.
  { ...library, platform: "browser", entry: { "lib/engine": "src/engine/index.ts" } },
  // One classic script, so that a page asks for nothing once it has loaded, and also works when opened as a file.
  {
    ...common,
    entry: { "web/app": "src/web/main.tsx" },
    tsconfig: "src/web/tsconfig.json",
    platform: "browser",
    target: "es2023",
    format: "iife",
    dts: false,
    minify: true,
    outputOptions: { entryFileNames: "[name].js", codeSplitting: false },
    hooks: { "build:done": ({ options }) => finishWeb(options.cwd, options.outDir) },
  },
]);
