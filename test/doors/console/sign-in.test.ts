import { readdirSync, readFileSync, statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LINK_LIFETIME, linkCode, Sessions } from "../../../src/doors/console/sessions.ts";
import { createSite } from "../../support/site.ts";
import { consoleClient, startCommand, startConsole } from "./support.ts";

const pauses = async (site) => (await site.rows("log")).filter(({ kind }) => kind === "pause");

test("a link works once, briefly, and only for the server that it was made for", () => {
  let now = 0;
  const sessions = new Sessions(() => now);
  const [code, late] = [linkCode(sessions.key, now), linkCode(sessions.key, now)];
  sessions.spendLink(code);
  expect(() => sessions.spendLink(code)).toThrow("used already");
  expect(() => sessions.spendLink(`${code}.x`)).toThrow("used already");
  for (const wrong of ["", `9${late}`, linkCode("another key", now)])
    expect(() => sessions.spendLink(wrong)).toThrow("not for this gate");
  now = LINK_LIFETIME;
  expect(() => sessions.spendLink(late)).toThrow("expired");
});

test("a session ends after twelve hours", async () => {
  let now = 0;
  const sessions = new Sessions(() => now);
  const { token } = sessions.open(async () => "operator");
  now = 12 * 3_600_000 - 1;
  expect(await sessions.operator(token)).toBe("operator");
  now++;
  await expect(sessions.operator(token)).rejects.toThrow("not signed in");
});

test("nothing is shown or done without a session, or for another site", async () => {
  const site = createSite();
  const client = consoleClient((await startConsole(site)).link);
  const status = async (...request) => (await client.send(...request)).status;
  for (const name of [
    "live",
    "request",
    "current-file",
    "records",
    "export",
    "chain",
    "approve",
    "pause-all",
    "constructor",
  ])
    expect([name, await status(name)]).toEqual([name, 401]);
  await client.signIn();
  expect(await status("pause-all", {}, { origin: "http://127.0.0.1:1" })).toBe(403);
  const rebound = await new Promise((resolve) =>
    get(`${client.origin}/console/`, { headers: { host: "example.com" } }, resolve),
  );
  expect(rebound.resume().statusCode).toBe(403);
  expect(await status("approve", { id: "abc" })).toBe(400);
  expect(await pauses(site)).toEqual([]);

  const { headers } = await fetch(client.origin);
  expect(headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect((await fetch(`${client.origin}/console/..%2Fcli.js`)).status).toBe(404);

  const live = await client.send("live");
  expect(await status("sign-out")).toBe(200);
  expect(await status("pause-all")).toBe(401);
  expect(await live.text()).toContain("event: problem");
});

test("under `serve`, only an operator's token signs in, for as long as it holds, and a session is no token", async () => {
  const site = createSite();
  const issue = async (role, ...more) => {
    const [{ id }] = await site.rows("credential", "issue", "--role", role, ...more, "--out", join(site.root, role));
    return { id, credential: readFileSync(join(site.root, role), "utf8").trim() };
  };
  const { url } = await startCommand(site, "serve", "--port", "0");
  const [operator, workload] = await Promise.all([issue("operator"), issue("workload", "--run", "agent")]);
  const client = consoleClient(url);
  expect((await client.send("sign-in", { credential: workload.credential })).status).toBe(403);
  await client.signIn({ credential: operator.credential });
  await client.ask("pause-all");
  expect(await pauses(site)).toMatchObject([{ by: `credential ${operator.id}` }]);
  expect((await fetch(`${url}/v1/runs`, { headers: { authorization: `Bearer ${client.token}` } })).status).toBe(401);
  await site.ok("credential", "revoke", operator.id);
  expect((await client.send("resume-all")).status).toBe(401);
});

test("the command uses a console that is running, and replaces one that has died", async () => {
  const site = createSite();
  const first = await startConsole(site);
  const folder = join(site.state, "consoles");
  expect(statSync(join(folder, readdirSync(folder)[0])).mode & 0o077).toBe(0);
  const [second] = await site.rows("console");
  expect([first.serving, second.serving, new URL(second.link).origin]).toEqual([
    true,
    false,
    new URL(first.link).origin,
  ]);
  await first.stop("SIGKILL");
  const third = await startConsole(site);
  expect(third.serving).toBe(true);
  await third.stop();
  expect(readdirSync(folder)).toEqual([]);
});
