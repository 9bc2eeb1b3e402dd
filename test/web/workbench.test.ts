import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, inject, onTestFinished, test } from "vitest";
import { EXAMPLES } from "../../src/web/workbench/examples.ts";
import { createSite, jsonLines } from "../support/site.ts";
import { seriousFindings, useBrowser } from "./browser.ts";

const newPage = useBrowser();
const WEB = join(inject("dist"), "web");
const TYPES = { html: "text/html", css: "text/css", js: "text/javascript" };

/** A plain web host, with the build under a sub-path. */
async function host() {
  const server = createServer(({ url }, response) => {
    const name = url.endsWith("/") ? "index.html" : basename(url);
    if (!url.startsWith("/some/folder/")) response.writeHead(404).end();
    else response.writeHead(200, { "content-type": TYPES[name.split(".")[1]] }).end(readFileSync(join(WEB, name)));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/some/folder/`;
}

const editor = (page, name) => page.getByRole("textbox", { name, exact: true });
const decisions = async (page) =>
  (await page.locator(".decision-json").allTextContents()).map((text) => JSON.parse(text));
const noted = (page, pane) => page.locator(`.pane-${pane} .noted`).allTextContents();
const soon = (read) => expect.poll(read, { timeout: 15_000 });

test("it gives the decisions of `gatelatch check`, and asks for nothing after loading", async () => {
  const policy = `version: 1
extends: [filesystem]
tools:
  fetch: allow
  run: { action: allow, args: { command: shell } }
  pay:
    action: allow
    args: { amount: { type: integer }, memo: { type: string, pattern: "^[a-z]+$" } }
    rules: [{ when: args.amount > 50, action: ask }]
    spend: { daily: args.amount }
paths: { read: [$PROJECT], write: [out] }
shell: { deny: [git push --force] }
budgets: { daily: { limit: 100, per: day } }
`;
  const site = createSite(policy);
  mkdirSync(join(site.workspace, "out"));
  symlinkSync(site.env.HOME, join(site.workspace, "out/link"));
  writeFileSync(
    join(site.root, "hosts"),
    '{ "Docs.example.com": ["93.184.215.14"], "wiki.example.com": ["10.0.0.7"] }',
  );
  const calls = [
    ...[5, 70, 500, "x"].map((amount) => ["pay", { amount, memo: amount === 500 ? "A" : "a" }]),
    ...["docs", "wiki", "gone"].map((name) => ["fetch", { url: `https://${name}.example.com/` }]),
    ...["out/a", "out/link/a", ".env", "gatelatch.yaml"].map((name) => [
      "write_file",
      { path: join(site.workspace, name) },
    ]),
    ["fetch", { note: `postgres://app:${"x7Kq2mVr9Lp4"}@docs.example.com/app` }],
    ["run", { command: "bash -c 'git push -f'" }],
    ["drop_table", {}],
  ]
    .map(([name, args]) => JSON.stringify({ name, arguments: args }))
    .concat('{"name": "pay",}')
    .join("\n");
  const checked = await site.run(["check", "--json", "--hosts", join(site.root, "hosts"), "-"], { input: calls });
  const expected = jsonLines(checked.stdout);
  expect(new Set(expected.map(({ verdict }) => verdict))).toEqual(new Set(["allow", "ask", "deny"]));

  const page = await newPage();
  await page.goto(await host());
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  for (const name of Object.keys(EXAMPLES)) {
    await page.getByRole("button", { name }).click();
    await page.locator(".result-head", { hasText: JSON.parse(EXAMPLES[name].calls).name }).waitFor();
    expect(await page.locator(".problems li").allTextContents()).toEqual([]);
  }
  await page.getByLabel("The policy file is in").fill(site.workspace);
  await editor(page, "Policy").fill(policy);
  await editor(page, "Files and links").fill(`out/\nout/link -> ${site.env.HOME}`);
  await editor(page, "DNS answers").fill("Docs.example.com 93.184.215.14\nwiki.example.com 10.0.0.7");
  await editor(page, "Call").fill(calls);
  await soon(() => decisions(page)).toEqual(expected);
  expect(requests).toEqual([]);
});

test("it shows a call's labels, each with the entry that gave it", async () => {
  const page = await newPage();
  await page.goto(pathToFileURL(join(WEB, "index.html")).href);
  await page.getByRole("button", { name: "Labels" }).click();
  await soon(() => page.locator(".reason .code").allTextContents()).toEqual(["untrusted", "outbound", "private"]);
  expect(await page.locator(".reason", { hasText: "takes private" }).getByRole("button").textContent()).toBe(
    "gatelatch.yaml:5",
  );
  expect(await seriousFindings(page)).toEqual([]);
});

test("opened as a file, it shows violations at their fields and errors at their lines", async () => {
  const page = await newPage();
  await page.goto(pathToFileURL(join(WEB, "index.html")).href);
  await soon(() => page.locator(".pane-calls u").allTextContents()).toEqual(["7500", '"USD"']);
  expect(await noted(page, "policy")).toEqual([expect.stringContaining("currency"), expect.stringContaining("when")]);
  expect(await seriousFindings(page)).toEqual([]);

  await editor(page, "Policy").fill("version: 1\ntools:\n  pay: alow\n");
  await editor(page, "DNS answers").fill("example.com nowhere");
  await soon(() => page.locator(".problems li").allTextContents()).toEqual([
    expect.stringMatching(/^Line 3.*Did you mean allow/),
    "Line 1nowhere is not an IP address.",
  ]);
  expect(await decisions(page)).toEqual([]);
  await page.reload();
  expect(await editor(page, "Policy").inputValue()).toContain("alow");
});
