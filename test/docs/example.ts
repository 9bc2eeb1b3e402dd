import { onTestFinished } from "vitest";
import { openGate, openOperator } from "../../src/doors/library/index.ts";

/** How the block of `page` that holds `words` is run. Given a list, `check` gets the first and also covers the rest. */
export const example = (page, words, check) => ({ page, words: [words].flat(), check });

/** Blocks that the named test file runs. */
export const runBy = (page, words, file) => ({ page, words: [words].flat(), file });

/** Blocks that no test can run. Their Gatelatch commands are still parsed. */
export const notRun = (page, words, reason) => ({ page, words: [words].flat(), reason });

/** A gate on the site's policy, with which a test makes the past that an example shows. */
export async function agentOn(site, run, options = {}) {
  const gate = await openGate({ policy: site.policy, run, home: site.state, cwd: site.workspace, ...options });
  const operator = await openOperator({ home: site.state });
  onTestFinished(async () => void (await Promise.all([gate.close(), operator.close()])));
  return { gate, operator, call: (tool, args = {}) => gate.guard(tool, () => "done")(args) };
}
