import { resolve } from "node:path";
import usual from "../../vitest.config.ts";

// The usual settings, with a bundle that has been built already.
export default { test: { ...usual.test, globalSetup: [], provide: { dist: resolve(process.env.WEAKEN_DIST ?? "") } } };
