import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startCommand, startConsole } from "../doors/console/support.ts";
import { decisionOf, refusalOf, startProxy } from "../support/mcp.ts";
import { createSite, jsonLines, until } from "../support/site.ts";
import { seriousFindings, useBrowser } from "./browser.ts";
import { button, confirm, soon } from "./support.ts";

const newPage = useBrowser();

async function open(policy, options) {
  const site = createSite({ default: "ask", ...policy });
  const proxy = startProxy(site);
  const [{ link }, page] = await Promise.all([startConsole(site), newPage(options), proxy.sync()]);
  await page.goto(link);
  await page.getByText("Nothing is waiting").waitFor();
  return { site, proxy, page };
}

test("a call held in a proxy appears, is approved by a click, and runs once", async () => {
  const site = createSite({
    tools: {
      pay: { action: "allow", rules: [{ when: "args.amount > 50", action: "ask" }], spend: { daily: "args.amount" } },
    },
    budgets: { daily: { limit: 2000, per: "day" } },
  });
  const { url } = await startCommand(site, "serve", "--port", "0");
  const [{ link }] = await site.rows("console");
  const page = await newPage();
  await page.goto(link);
  await page.getByText("Nothing is waiting").waitFor();
  expect(page.url()).toBe(`${url}/console/#/inbox`);
  expect(await page.context().cookies()).toEqual([]);

  const proxy = startProxy(site);
  await proxy.call("pay", { amount: 40 });
  const held = proxy.call("pay", { body: "long ".repeat(100), to: "shop", amount: 75 });
  await soon(() => page.locator(".fields dt").allTextContents()).toEqual(["amount", "to", "body"]);
  const [{ fingerprint }] = await site.rows("pending");
  const text = await page.getByRole("article").textContent();
  for (const part of ["75 of the 1,960 left in daily", "gatelatch.yaml:", fingerprint]) expect(text).toContain(part);
  expect(await seriousFindings(page)).toEqual([]);
  expect(proxy.server.effects()).toHaveLength(1);

  const approval = page.waitForRequest("**/api/approve");
  await button(page, "Approve once").dblclick();
  expect((await approval).postDataJSON()).toMatchObject({ fingerprint });
  expect(refusalOf(await held)).toEqual([]);
  await page.reload();
  await page.getByRole("link", { name: "Inbox", exact: true }).click();
  await page.getByText("Nothing is waiting").waitFor();
  expect(proxy.server.effects().map(({ args }) => args.amount)).toEqual([40, 75]);

  await button(page, "Sign out").click();
  await page.getByText("Sign in from a terminal").waitFor();
  await page.goto(link);
  await page.getByText("has been used already").waitFor();
  expect(await seriousFindings(page)).toEqual([]);
});

test("a list that shifts never turns a click or a key on another request", async () => {
  const { site, proxy, page } = await open({ approvals: { wait: "0s" } });
  const ids = [];
  for (const name of ["first", "second", "third"]) ids.push(decisionOf(await proxy.call(name)).request);
  const waiting = async () => (await site.rows("pending")).map(({ tool }) => tool);
  await until(() => button(page, "Approve once").isEnabled());
  const box = await button(page, "Approve once").boundingBox();

  await page.keyboard.press("a");
  await site.ok("reject", ids[0]);
  await page.getByText("no longer waiting").waitFor();
  await page.keyboard.press("Enter");
  await page.mouse.click(box.x + 5, box.y + 5);
  expect(await waiting()).toEqual(["second", "third"]);

  await page.keyboard.press("j");
  await page.getByRole("heading", { name: "second" }).waitFor();
  await until(() => button(page, "Approve once").isEnabled());
  // The next request's button is pressed in the very moment in which it appears.
  await page.evaluate(`new MutationObserver((_, observer) => {
    if (document.querySelector("article h2")?.textContent !== "third") return;
    document.querySelector(".answers .primary").click();
    observer.disconnect();
  }).observe(document.body, { childList: true, subtree: true })`);
  await page.keyboard.press("a");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "third" }).waitFor();
  expect(await waiting()).toEqual(["third"]);
});

test("what is folded or was never scrolled to is approved only on a second, deliberate answer", async () => {
  const { site, proxy, page } = await open({ approvals: { wait: "0s" } }, { viewport: { width: 1000, height: 600 } });
  const waiting = async () => (await site.rows("pending")).map(({ tool }) => tool);
  const pressApprove = async (tool) => {
    await page.getByRole("heading", { name: tool }).waitFor();
    await until(() => button(page, "Approve once").isEnabled());
    await page.keyboard.press("a");
    await page.keyboard.press("Enter");
  };
  await proxy.call("tall", { note: `hello${"\n".repeat(25)}tail` });
  await proxy.call("padded", { note: `hello${" ".repeat(2000)}tail` });

  await pressApprove("tall");
  await page.getByText("You have not seen all of this call").waitFor();
  await page.keyboard.press("Enter");
  expect(await waiting()).toEqual(["tall", "padded"]);

  await page.keyboard.press("j");
  await button(page, "Show 9 more characters").waitFor();
  await pressApprove("padded");
  await confirm(page, "Approve anyway");
  await button(page, "More below ↓").waitFor();
  await page.keyboard.press("End");
  await button(page, "More below ↓").waitFor({ state: "hidden" });
  await pressApprove("tall");
  await page.getByText("Nothing is waiting").waitFor();
  expect(await waiting()).toEqual([]);
});

test("a session that the server no longer knows ends with a reason", async () => {
  const { page } = await open({});
  await page.evaluate(`localStorage.setItem("gatelatch.session", '{"token":"from before a restart"}')`);
  await page.reload();
  await page.getByText("Your session has ended").waitFor();
});

test("on a phone: a diff, marked text, exact numbers, and a rejection that reaches the agent", async () => {
  const tools = { write_file: { action: "ask", roles: { path: "write-path", content: "text", note: "text" } } };
  const { site, proxy, page } = await open({ tools }, { viewport: { width: 360, height: 700 } });
  const path = join(site.workspace, "notes.txt");
  writeFileSync(path, "one\ntwo\n");
  const note = "<img src=x onerror=alert(1)> report\u202efdp.exe ex\u0430mple";
  const args = JSON.stringify({ path, content: "one\n<b>three</b>\n", note }).replace("}", ',"n":1234567890123456789}');
  proxy.write(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write_file","arguments":${args}}}\n`);
  await page.getByRole("link", { name: /write_file/ }).click();
  await soon(() => page.locator(".diff .row").allTextContents()).toEqual(["11 one", "2-two", "2+<b>three</b>"]);
  const text = await page.getByRole("article").textContent();
  expect(text).toContain("<img src=x onerror=alert(1)> reportU+202Efdp.exe ex\u0430U+0430mple");
  expect(text).toContain("1234567890123456789");
  expect(await page.locator("main img, main b").count()).toBe(0);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  expect(await seriousFindings(page)).toEqual([]);

  await button(page, "Reject…").click();
  await page.keyboard.type("wrong file\n");
  expect(JSON.stringify(await proxy.reply(1))).toContain("wrong file");
  expect(proxy.server.effects()).toEqual([]);
});

test("grants, runs and the stop button have their effects, and the records show them", async () => {
  const { site, proxy, page } = await open({ tools: { read: "allow" }, approvals: { wait: "0s" } });
  const codes = async (tool) => refusalOf(await proxy.call(tool));
  await codes("write");
  await button(page, "For a while…").click();
  expect(await page.getByRole("dialog").textContent()).toContain("Any call of this tool");
  await confirm(page, "Approve");
  await page.getByRole("link", { name: "Runs" }).click();
  await button(page, "Revoke").waitFor();
  expect(await codes("write")).toEqual([]);
  expect(await seriousFindings(page)).toEqual([]);

  const step = async (name, result) => {
    await (typeof name === "string" ? button(page, name).click() : name());
    await page.getByText(result, { exact: true }).first().waitFor();
  };
  await step("Revoke", "Revoked.");
  expect(await codes("write")).toEqual(["needs_human"]);
  await step("Pause", "paused");
  expect(await codes("read")).toEqual(["paused"]);
  await step("Resume", "live");
  await step("Stop everything", "Everything is stopped.");
  expect(await codes("read")).toEqual(["paused"]);
  await step("Resume everything", "live");
  await button(page, "Clip…").click();
  await step(() => page.keyboard.type("read\n"), "Clipped");
  expect(await codes("read")).toEqual(["purpose_exceeded"]);
  await button(page, "Kill…").click();
  await step(() => confirm(page, "Kill run"), "killed");
  await button(page, "Restart…").click();
  await step(() => confirm(page, "Restart"), "live");
  expect(proxy.server.effects()).toHaveLength(1);

  await page.keyboard.press("3");
  await page.getByText("Chain intact").waitFor();
  await page.route("**/api/chain", (route) => route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }), {
    times: 1,
  });
  await step("Check again", "The hash chain could not be checked.");
  await page.getByText("the answer had status 502").waitFor();
  await step("Check again", "Chain intact");
  await page.locator(".record summary").first().click();
  expect(await seriousFindings(page)).toEqual([]);
  await page.getByRole("button", { name: /^paused/ }).click();
  await page.getByRole("heading", { name: "2 records" }).waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export JSON Lines").click()]);
  expect(jsonLines(readFileSync(await download.path(), "utf8"))).toEqual(await site.rows("log", "--code", "paused"));
  await page.keyboard.press("/");
  await page.keyboard.type("nothing like this");
  await page.getByText("No records match").waitFor();
});
