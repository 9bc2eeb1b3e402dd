import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isLocal, parseAddress } from "../../../src/doors/http/address.ts";
import { certificate } from "../../support/certificate.ts";
import { markerServer } from "../../support/mcp.ts";
import { createSite } from "../../support/site.ts";
import { listening, META, modern, POLICY, serve, spawnProxy } from "./support.ts";

const posix = test.skipIf(process.platform === "win32");
const statusOf = async (url, options) => (await modern(url, "tools/call", { name: "write" }, options).done).status;

test("an address is local only if it is spelt as one", () => {
  const local = ["80", ":80", "127.0.0.2:80", "LocalHost:0", "[::1]:80", "unix:a.sock"];
  const open = ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "127.example.com:80", "localhost.example.com:80", "0:80"];
  expect([...local, ...open].filter((text) => isLocal(parseAddress(text)))).toEqual(local);
  for (const text of ["", "65536", "host", "::1:80", "[x]:80", "http://localhost:80", "unix:"])
    expect(() => parseAddress(text)).toThrow("is not an address");
});

test("a web page is turned away by its Host or its Origin", async () => {
  const site = createSite(POLICY);
  const server = markerServer(site);
  const { url } = await listening(site, ["--", ...server.command]);
  const { origin, port } = new URL(url);
  for (const headers of [
    { host: `example.com:${port}` },
    { host: `127.0.0.1.example.com:${port}` },
    { origin: "https://example.com" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
  ])
    expect(await statusOf(url, { headers })).toBe(403);
  expect(server.effects()).toEqual([]);
  for (const headers of [{ origin }, { host: `localhost:${port}` }]) expect(await statusOf(url, { headers })).toBe(200);
});

posix("over TLS, a call needs the token, which is made if its file is missing", async () => {
  const site = createSite(POLICY);
  const server = markerServer(site);
  const { cert, key } = certificate(site);
  const file = join(site.root, "token");
  const flags = ["--tls-cert", cert, "--tls-key", key, "--listen-token-file", file];
  const proxy = await listening(site, [...flags, "--", ...server.command]);
  const token = readFileSync(file, "utf8").trim();
  const status = (headers) => statusOf(proxy.url, { headers, ca: readFileSync(cert), servername: "gate.example" });
  expect([await status({}), await status({ authorization: `Bearer ${token}x` })]).toEqual([401, 401]);
  expect(await status({ authorization: `Bearer ${token}`, host: "other.example" })).toBe(403);
  expect(server.effects()).toEqual([]);
  expect(await status({ authorization: `bearer ${token}`, host: "gate.example" })).toBe(200);
  expect([statSync(file).mode & 0o777, proxy.stderr.includes(token)]).toEqual([0o600, false]);
});

posix("a socket file is private, and is taken over once its proxy is dead", async () => {
  const site = createSite(POLICY);
  const socketPath = join(site.root, "gate.sock");
  const start = () => listening(site, ["--", ...markerServer(site).command], { address: `unix:${socketPath}` });
  const first = await start();
  await expect(start()).rejects.toThrow("it is in use");
  first.child.kill("SIGKILL");
  await first.exited;
  await start();
  expect([await statusOf("http://localhost/mcp", { socketPath }), statSync(socketPath).mode & 0o777]).toEqual([
    200, 0o600,
  ]);
});

posix("an upstream's certificate is checked", async () => {
  const site = createSite(POLICY);
  const { cert, key } = certificate(site);
  const reply = ({ body }, response) => response.end(JSON.stringify({ jsonrpc: "2.0", id: body.id, result: {} }));
  const server = await serve(reply, { cert: readFileSync(cert), key: readFileSync(key) });
  const discover = (env) => spawnProxy(site, ["--url", server.url], env).request("server/discover", { _meta: META });
  expect((await discover({})).error.message).toMatch(/SELF_SIGNED.*not sent/);
  expect(server.seen).toEqual([]);
  expect((await discover({ NODE_EXTRA_CA_CERTS: cert })).result).toEqual({});
});

test("bad usage is explained before anything starts", async () => {
  const site = createSite(POLICY);
  const short = join(site.root, "short");
  writeFileSync(short, "abc\n");
  const server = markerServer(site);
  const child = ["--", ...server.command];
  const url = ["--url", (await serve(() => {})).url];
  const cases = [
    [[], "Name a server"],
    [[...url, ...child], "not both"],
    [["--header", "A: b", ...child], "--header needs --url"],
    [["--listen-token-file", short, ...child], "needs --listen"],
    [["--listen", "0", "--listen-token-file", short, ...child], "16 or more"],
    [["--listen", "0", "--tls-cert", short, ...child], "together"],
    [["--listen", "0", "--tls-cert", short, "--tls-key", short, ...child], "TLS files cannot be used"],
  ];
  const results = await Promise.all(cases.map(([flags]) => site.run(["proxy", ...flags])));
  expect(results).toMatchObject(cases.map(([, why]) => ({ code: 2, stderr: expect.stringContaining(why) })));
  expect(server.received()).toHaveLength(0);
});
