import { expect, test } from "vitest";
import { lintShell } from "../../../src/engine/shell/lint.ts";
import { policyOf } from "../../support/policy.ts";

const messagesFor = async (shell) => lintShell(await policyOf({ shell }, "/top/ws")).map(({ message }) => message);

test.each([
  [
    { allow: ["git status"], ask: ["git"] },
    /^`git status` in `shell.allow` never applies, because `git` in `shell.ask`/,
  ],
  [{ allow: ["git push -f origin"], deny: ["git push --force"] }, /because `git push --force` in `shell.deny`/],
  [{ ask: ["npm i left-pad"], deny: ["npm install"] }, /^`npm i left-pad` in `shell.ask` never applies/],
  [{ allow: ["pnpm"], ask: ["pnpm add"], deny: ["pnpm add"] }, /^`pnpm add` in `shell.ask`/],
])("%j has a shadowed entry", async (shell, message) => {
  expect(await messagesFor(shell)).toEqual([expect.stringMatching(message)]);
});

test("a stricter entry that only narrows another shadows nothing", async () => {
  const shell = { allow: ["git", "rm -r"], ask: ["git push"], deny: ["git push --force", "rm -rf"] };
  expect(await messagesFor(shell)).toEqual([]);
});
