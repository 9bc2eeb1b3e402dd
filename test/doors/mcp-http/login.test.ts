import { createHash, randomUUID } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lineClient } from "../../support/mcp.ts";
import { CLI, createSite, until } from "../../support/site.ts";
import { evidence, META, POLICY, sdkHandler, serve, spawnProxy } from "./support.ts";

const json = (response, body, status = 200) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

/** An MCP server behind an authorization server that demands PKCE and the right resource, and rotates its tokens. */
async function protectedServer(folder, metadata = {}) {
  const valid = { access: undefined, refresh: undefined };
  let asked = {};
  const authority = await serve(({ url, text, body }, response) => {
    const { origin } = authority;
    const { pathname, searchParams } = new URL(url, origin);
    if (pathname === "/register") return json(response, { ...body, client_id: "registered" }, 201);
    if (pathname === "/authorize") {
      asked = Object.fromEntries(searchParams);
      return response.writeHead(302, { location: `${asked.redirect_uri}?code=once&state=${asked.state}` }).end();
    }
    if (pathname === "/token") {
      const form = Object.fromEntries(new URLSearchParams(text));
      const proof = createHash("sha256")
        .update(form.code_verifier ?? "")
        .digest("base64url");
      const proven = form.code ? proof === asked.code_challenge : form.refresh_token === valid.refresh;
      if (!proven || form.resource !== server.url) return json(response, { error: "invalid_grant" }, 400);
      Object.assign(valid, { access: `token-${randomUUID()}`, refresh: `token-${randomUUID()}` });
      return json(response, { token_type: "Bearer", access_token: valid.access, refresh_token: valid.refresh });
    }
    return json(response, {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
      ...metadata,
    });
  });
  const handle = sdkHandler("2.x", folder);
  const server = await serve((request, response) => {
    if (request.url === "/about")
      return json(response, { resource: server.url, authorization_servers: [authority.origin] });
    if (valid.access && request.headers.authorization === `Bearer ${valid.access}`) return handle(request, response);
    const challenge = `Bearer resource_metadata="${server.origin}/about", scope="files"`;
    return response.writeHead(401, { "www-authenticate": challenge }).end();
  });
  return { url: server.url, valid, requests: (path) => authority.seen.filter(({ url }) => url.startsWith(path)) };
}

async function beginLogin(site, args, env = {}) {
  const login = lineClient(process.execPath, [CLI, "login", ...args], { env: { ...site.env, ...env } });
  const page = new URL(await until(() => /http:\S+\/authorize\S+/.exec(login.stderr)?.[0]));
  return Object.assign(login, { page });
}

test("a running proxy uses a login, refreshes it once for all, and says when it needs another", async () => {
  const site = createSite(POLICY);
  const files = evidence(site);
  const server = await protectedServer(files.folder);
  const [first, second] = [spawnProxy(site, ["--url", server.url]), spawnProxy(site, ["--url", server.url])];
  const write = (client, file) => client.request("tools/call", { name: "write", arguments: { file }, _meta: META });
  expect((await write(first, "early")).error.message).toContain(`\`gatelatch login ${server.url}\``);

  const login = await beginLogin(site, [server.url]);
  expect(login.page.searchParams.get("scope")).toBe("files");
  expect((await fetch(`${login.page.searchParams.get("redirect_uri")}?code=other&state=wrong`)).status).toBe(400);
  await fetch(login.page);
  expect(await login.exited).toBe(0);
  await Promise.all([write(first, "a"), write(second, "a")]);

  server.valid.access = undefined;
  await Promise.all([write(first, "b"), write(first, "b"), write(first, "b")]);
  await write(second, "b");
  expect(server.requests("/token")).toHaveLength(2);

  Object.assign(server.valid, { access: undefined, refresh: undefined });
  expect((await write(first, "late")).error.message).toContain("gatelatch login");
  expect(["early", "a", "b", "late"].map(files.count)).toEqual([0, 2, 4, 0]);
  expect(server.requests("/register")).toHaveLength(1);
  expect([login, first, second].map(({ stderr, lines }) => stderr + lines).join()).not.toContain("token-");

  const folder = join(site.state, "logins");
  const modes = readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777);
  if (process.platform !== "win32") expect(modes).toEqual([0o600]);
  await site.ok("login", "--forget", server.url);
  expect(readdirSync(folder)).toEqual([]);
});

test("a client that was registered by hand signs in with its own id and secret", async () => {
  const site = createSite();
  const server = await protectedServer(evidence(site).folder, { registration_endpoint: undefined });
  expect(await site.run(["login", server.url])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--client-id"),
  });
  const flags = ["--client-id", "mine", "--client-secret-env", "SECRET", "--scope", "mail"];
  const login = await beginLogin(site, [server.url, ...flags], { SECRET: "made-up" });
  expect(login.page.searchParams.get("scope")).toBe("files mail");
  await fetch(login.page);
  expect(await login.exited).toBe(0);
  expect(server.requests("/token")[0].headers.authorization).toBe(`Basic ${btoa("mine:made-up")}`);
  site.setPolicy(POLICY);
  const call = { name: "write", arguments: { file: "a" }, _meta: META };
  await spawnProxy(site, ["--url", server.url]).request("tools/call", call);
  expect(evidence(site).count("a")).toBe(1);
});

test("the advice to sign in leaves out a URL that may hold a secret", async () => {
  const site = createSite(POLICY);
  const server = await protectedServer(evidence(site).folder);
  for (const rest of ["/Hush0123456789abcdef", "?key=Hush"]) {
    const client = spawnProxy(site, ["--url", server.url + rest]);
    expect((await client.call("write")).error.message).toContain("`gatelatch login URL`");
    expect(client.stderr + client.lines).not.toContain("Hush");
  }
});

test("a sign-in page that is not a web page is not shown", async () => {
  const site = createSite();
  const server = await protectedServer(evidence(site).folder, { authorization_endpoint: "file:///no-such-page" });
  const { code, stderr } = await site.run(["login", server.url]);
  expect([code, stderr.includes("no-such-page")]).toEqual([1, false]);
});
