// A payment that passes, one that is refused, one that waits for approval, and a kill: `node examples/billing.mjs`.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openGate, openOperator } from "gatelatch";

// A state folder of its own, so that the kill below is forgotten afterwards.
const home = mkdtempSync(join(tmpdir(), "gatelatch-example-"));
const gate = await openGate({ policy: new URL("gatelatch.yaml", import.meta.url), run: "billing", home });
const operator = await openOperator({ home });

const pay = gate.guard("pay", ({ amount, currency }) => `paid ${amount} ${currency}`, {
  // This stands in for a person who reads `gatelatch pending`.
  onHold: ({ request }) => operator.approve(request).then(() => console.log("approved")),
});
const attempt = async (args) =>
  console.log(await pay(args).catch(({ decision }) => `refused: ${decision.violations[0].code}`));

await attempt({ amount: 1200, currency: "GBP" });
await attempt({ amount: 1200, currency: "USD" });
await attempt({ amount: 9000, currency: "GBP" });
await operator.kill("billing");
await attempt({ amount: 1200, currency: "GBP" });

await gate.close();
await operator.close();
rmSync(home, { recursive: true });
