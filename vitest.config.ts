import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    include: ["test/**/*.test.ts"],
    env: { GATELATCH_DESKTOP: "off", GATELATCH_RUN: "", GATELATCH_STORE: "" },
    // Tests mostly wait for other processes, so no core is kept back.
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
