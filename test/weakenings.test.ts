// `npm run weaken` is too slow for every commit. This keeps its tables in step with the source meanwhile.
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GUARANTEES } from "../scripts/weaken/guarantees.ts";
import { PROMISES } from "../scripts/weaken/promises.ts";
import { testPath, weakened } from "../scripts/weaken/weakening.ts";

test.each(Object.values({ ...PROMISES, ...GUARANTEES }).flat())("a weakening applies: $name", (weakening) => {
  const source = readFileSync(`src/${weakening.file}`, "utf8");
  expect(weakened(source, weakening)).not.toBe(source);
  expect(weakening.tests.files.map(testPath).filter((path) => !existsSync(path))).toEqual([]);
});
