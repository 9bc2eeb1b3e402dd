// The same click means "Pay" and then "Cancel". An approval of the first must not buy the second.
// With playwright-core installed: `CHROMIUM=/usr/bin/chromium node examples/changing-page.mjs`.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openGate, openOperator } from "gatelatch";
import { chromium } from "playwright-core";

// A shop with one button on each order's page. It pays an unpaid order, and cancels a paid one.
const paid = new Set();
const effects = [];
const shop = createServer((request, response) => {
  const order = Number(request.url.slice(1));
  if (request.method === "POST") {
    effects.push(`${paid.has(order) ? "cancelled" : "paid"} order ${order}`);
    if (!paid.delete(order)) paid.add(order);
    response.writeHead(303, { location: `/${order}` }).end();
    return;
  }
  const label = paid.has(order) ? "Cancel" : "Pay";
  response.writeHead(200, { "content-type": "text/html" });
  response.end(`<h1>Order ${order}</h1><form method="post"><button id="act">${label}</button></form>`);
});
await once(shop.listen(0, "127.0.0.1"), "listening");
const orderPage = (order) => `http://127.0.0.1:${shop.address().port}/${order}`;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage();
const home = mkdtempSync(join(tmpdir(), "gatelatch-example-"));
const gate = await openGate({ policy: { version: 1, tools: { click: "ask" } }, run: "shopper", home });
const operator = await openOperator({ home });

const click = gate.guard("click", ({ selector }) => page.click(selector), {
  // Only what gives the click its meaning. A clock or an advert in here would void every approval.
  observe: async ({ args }) => ({
    heading: await page.textContent("h1"),
    button: await page.textContent(args.selector),
  }),
});

/** This stands in for a person who reads `gatelatch pending`, and takes a while to answer. */
async function review(meanwhile) {
  const [{ id, context }] = await operator.pending();
  console.log(`approving: ${context.button} on ${context.heading}`);
  await meanwhile?.();
  await operator.approve(id);
}

await page.goto(orderPage(1));
await click({ selector: "#act" }, { onHold: () => review() });
console.log("clicked");

async function payElsewhere() {
  await fetch(orderPage(2), { method: "POST" });
  await page.reload();
}
await page.goto(orderPage(2));
const refusal = await click({ selector: "#act" }, { onHold: () => review(payElsewhere) }).catch((error) => error);
console.log(`changed: ${refusal.decision.violations.some(({ code }) => code === "context_changed")}`);
const [{ context }] = await operator.pending();
console.log(`waiting: ${context.button} on ${context.heading}`);
console.log(`the shop: ${effects.join(", ")}`);

await Promise.all([browser.close(), gate.close(), operator.close()]);
shop.close();
rmSync(home, { recursive: true });
