import { expect, test } from "vitest";
import { createSite } from "../support/site.ts";

test("`proxy`, which is declared alone, has the help and the advice of any other command", async () => {
  const site = createSite();
  const { stdout } = await site.run(["proxy", "--help"]);
  expect(stdout).toContain("Examples:");
  expect(stdout).toBe((await site.run(["help", "proxy"])).stdout);
  const { code, stderr } = await site.run(["proxy", "--polcy", "a.yaml"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/--policy.*Usage: gatelatch proxy/s)]);
});
