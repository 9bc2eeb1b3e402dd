// The bank takes a payment, its reply is lost, and the agent tries again: `node examples/lost-reply.mjs`.
// The gate admits both calls. It is the idempotency key that makes them one payment.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { openGate, openOperator } from "gatelatch";

// A bank that books each key once, and whose line drops just after it has done so.
const statement = [];
const bank = createServer(async (request, response) => {
  const reference = request.headers["idempotency-key"];
  const { amount } = await json(request);
  if (statement.some((row) => row.reference === reference)) {
    response.end(`booked as ${reference}`);
    return;
  }
  statement.push({ reference, amount });
  request.socket.destroy();
});
await once(bank.listen(0, "127.0.0.1"), "listening");

const home = mkdtempSync(join(tmpdir(), "gatelatch-example-"));
const gate = await openGate({ policy: { version: 1, tools: { pay: "allow" } }, run: "billing", home });
const pay = gate.guard("pay", async ({ amount, idempotencyKey }, { signal }) => {
  const request = { method: "POST", headers: { "idempotency-key": idempotencyKey }, body: JSON.stringify({ amount }) };
  const reply = await fetch(`http://127.0.0.1:${bank.address().port}`, { ...request, signal });
  if (!reply.ok) throw new Error(`The bank answered ${reply.status}.`);
  return reply.text();
});

// The model's tool. Your code makes the key from what is being paid, so no retry or restart can change it.
// It joins the arguments before the gate sees them, so that approvals cover it and records hold it.
const payInvoice = ({ invoice, amount }) => pay({ amount, idempotencyKey: `invoice-${invoice}` });

for (const attempt of [1, 2]) {
  const outcome = await payInvoice({ invoice: 1041, amount: 1200 }).catch(() => "no reply");
  console.log(`attempt ${attempt}: ${outcome}`);
}
await gate.close();
bank.close();

// As `gatelatch reconcile statement.csv --tool pay --key idempotencyKey=reference --amount amount` does.
const operator = await openOperator({ home });
const matching = { tool: "pay", key: "idempotencyKey=reference", amount: "amount" };
const { ok, admissions, retries, effects } = await operator.reconcile(statement, matching);
console.log(`admissions: ${admissions}, retries: ${retries}, payments: ${effects}, in agreement: ${ok}`);

await operator.close();
rmSync(home, { recursive: true });
