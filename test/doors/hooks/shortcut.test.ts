import { once } from "node:events";
import { linkSync, mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { TOKEN_PREFIX } from "../../../src/base/token.ts";
import { certificate } from "../../support/certificate.ts";
import { startServe } from "../../support/sidecar.ts";
import { CLI } from "../../support/site.ts";
import { createHookSite, createServedHookSite, hasShortcut, put, SHELLS } from "./support.ts";

const way = ({ said, parts }) => `${said}, ${parts.some((part) => part.startsWith("gate-")) ? "long" : "short"} way`;
const decisions = async ({ sidecar }) => (await sidecar.records()).filter(({ kind }) => kind === "decision");

describe.runIf(hasShortcut)("a sidecar that sees the hook's disk", () => {
  test("answers each host in its own form, as it would on the long way", async () => {
    const site = await createServedHookSite({ run: { halt: "off" } });
    const elsewhere = { CODEX_HOME: join(site.root, "codex") };
    for (const [host, shell] of Object.entries(SHELLS)) {
      for (const command of ["ls", "cat .env"]) {
        const [short, long] = await Promise.all(
          [{}, elsewhere].map((env) => site.traced(shell, { command }, { host, env })),
        );
        const said = command === "ls" ? "pass" : "path_denied";
        expect([way(short), way(long)]).toEqual([`${said}, short way`, `${said}, long way`]);
        expect([short.code, short.stdout, short.stderr]).toEqual([long.code, long.stdout, long.stderr]);
      }
    }
    const records = (await decisions(site)).map(({ at, seq, hash, ...record }) => record);
    expect(records).toHaveLength(4 * Object.keys(SHELLS).length);
    for (let index = 0; index < records.length; index += 2) expect(records[index]).toEqual(records[index + 1]);
  }, 120_000);

  test("guards the hook's token and the installation", async () => {
    const site = await createServedHookSite();
    const link = join(site.workspace, "gatelatch");
    symlinkSync(CLI, link);
    linkSync(site.tokenFile, join(site.workspace, "copy"));
    expect(way(await site.traced("Read", { file_path: join(site.workspace, "copy") }))).toMatch(
      /gate_protected.*short/,
    );
    expect(way(await site.traced("Write", { file_path: link, content: "" }))).toMatch(/gate_protected.*short/);
  });

  test("leaves to the hook what only the hook can know", async () => {
    const site = await createServedHookSite({ tools: { "notes/read": "allow" } });
    const home = join(site.root, "other-home");
    mkdirSync(home);
    symlinkSync(join(site.workspace, "keys"), join(home, ".ssh"));
    const key = { file_path: put(join(site.workspace, "keys/a"), "") };
    expect(way(await site.traced("Read", key))).toBe("pass, short way");
    expect(way(await site.traced("Read", key, { env: { HOME: home } }))).toBe("path_denied, long way");
    const settings = { file_path: join(site.workspace, "moved/settings.json"), content: "{}" };
    const env = { CLAUDE_CONFIG_DIR: join(site.workspace, "moved") };
    expect(way(await site.traced("Write", settings, { env }))).toBe("gate_protected, long way");
    expect(way(await site.traced("mcp__notes__read", {}))).toBe("pass, long way");
    expect(way(await site.traced("Read", key, { more: { cwd: undefined } }))).toBe("pass, long way");
    expect(way(await site.traced("Read", {}))).toBe("bad_request, long way");
    const write = (lines) => site.traced("Write", { ...key, content: "ñ b\n".repeat(lines) });
    expect([way(await write(170_000)), way(await write(180_000))]).toEqual(["pass, short way", "pass, long way"]);
    expect(await decisions(site)).toHaveLength(8);
  });

  test("records an ask once, and the hook waits for its approval", async () => {
    const site = await createServedHookSite({ approvals: { wait: "60s" } });
    const waiting = site.sh("make");
    const { id } = await site.sidecar.nextRequest();
    await site.sidecar.operator.post(`/v1/requests/${id}/approve`, {});
    expect(await waiting).toBe("pass");
    expect((await decisions(site)).map(({ verdict }) => verdict)).toEqual(["ask", "allow"]);
  });

  test("heeds a kill, a restart and a revoked credential", async () => {
    const site = await createServedHookSite();
    const { operator, agent } = site.sidecar;
    expect(await site.sh("ls")).toBe("pass");
    const run = encodeURIComponent((await decisions(site))[0].run);
    await operator.post(`/v1/runs/${run}/kill`, {});
    expect([await site.sh("ls"), await site.sh("ls", { id: "second" })]).toEqual(["killed", "pass"]);
    await operator.post(`/v1/runs/${run}/restart`, {});
    expect(await site.sh("ls")).toBe("pass");
    await operator.post(`/v1/credentials/${agent.id}/revoke`, {});
    expect(await site.sh("ls")).toContain("was revoked");
    const large = { file_path: join(site.workspace, "a"), content: "a b\n".repeat(200_000) };
    expect(await site.said("Write", large)).toContain("was revoked");
  });

  test("is reached by a socket file too", async () => {
    const site = await createServedHookSite();
    const { url } = await startServe(site, ["--socket", join(site.root, "gate.sock")]);
    const flags = ["--gate", url, "--token-file", site.tokenFile];
    expect([url.slice(0, 5), way(await site.traced("Bash", { command: "ls" }, { flags }))]).toEqual([
      "unix:",
      "pass, short way",
    ]);
  });

  test("is reached by TLS only with a certificate that is trusted, and that names it", async () => {
    const site = await createServedHookSite();
    const { cert, key } = certificate(site);
    const { url } = await startServe(site, ["--port", "0", "--tls-cert", cert, "--tls-key", key]);
    const list = async (gate, env) =>
      way(
        await site.traced("Bash", { command: "ls" }, { flags: ["--gate", gate, "--token-file", site.tokenFile], env }),
      );
    const trusting = { NODE_EXTRA_CA_CERTS: cert };
    expect(await list(url, { NODE_TLS_REJECT_UNAUTHORIZED: "0" })).toBe("store_unavailable, short way");
    expect(await list(url.replace("127.0.0.1", "localhost"), trusting)).toBe("store_unavailable, short way");
    expect(await decisions(site)).toEqual([]);
    expect(await list(url, trusting)).toBe("pass, short way");
  });

  test("blocks a call once it has stopped", async () => {
    const site = await createServedHookSite();
    const { url, stop } = await startServe(site, ["--socket", join(site.root, "gate.sock")]);
    await stop();
    const flags = ["--gate", url, "--token-file", site.tokenFile];
    const { code, stderr } = await site.hook("Bash", { command: "ls" }, { flags });
    expect([code, stderr]).toEqual([2, expect.stringContaining("nothing is listening")]);
  });

  test("decides nothing for a caller with another viewpoint", async () => {
    const site = await createServedHookSite();
    const payload = JSON.parse(site.payload("Bash", { command: "ls" }));
    const own = { tokenFiles: [], script: CLI };
    const body = { host: "claude", declared: "claude", conversation: "a", payload, viewpoint: "[]", own };
    expect((await site.sidecar.agent.post("/v1/hooks", body)).body).toEqual({ declined: true });
    expect((await site.sidecar.operator.post("/v1/hooks", body)).status).toBe(403);
    expect(await decisions(site)).toEqual([]);
  });
});

describe.runIf(hasShortcut)("whatever else answers the shortcut", () => {
  const ALLOW = '{"verdict":"allow","violations":[],"seq":2}';
  const reply = (status, body) => `HTTP/1.1 ${status} X\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
  const TOKEN = `${TOKEN_PREFIX}${"0".repeat(10)}_${"0".repeat(64)}`;

  /** The hook's result, and the paths that it asked for. */
  async function hookAgainst(answer, ...more) {
    const paths = [];
    const server = createServer({ noDelay: true }, (socket) => {
      socket.on("error", () => {});
      socket.once("data", (request) => paths.push(request.toString().split(" ")[1]) && answer(socket));
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const flags = ["--gate", `http://127.0.0.1:${server.address().port}`, ...more];
    const options = { host: "gemini", flags, env: { GATELATCH_TOKEN: TOKEN } };
    return { ...(await createHookSite().hook("run_shell_command", { command: "ls" }, options)), paths };
  }

  test.each([
    ["a hang-up", (socket) => socket.end()],
    ["a reset", (socket) => socket.resetAndDestroy()],
    ["another protocol", (socket) => socket.end(`SSH-2.0\r\n\r\n${ALLOW}`)],
    ["an allow with no status", (socket) => socket.end(ALLOW)],
    ["two allows", (socket) => socket.end(reply(200, ALLOW).repeat(2))],
    ["a flood", (socket) => socket.write(`HTTP/1.0 200 OK\r\n\r\n${"x".repeat(17 << 20)}`)],
    ["half an allow", (socket) => socket.end(reply(200, ALLOW).slice(0, -3))],
    ["an allow with no record", (socket) => socket.end(reply(200, '{"verdict":"allow","violations":[]}'))],
    ["an allow with a failure's status", (socket) => socket.end(reply(502, ALLOW))],
    ["an empty object", (socket) => socket.end(reply(200, "{}"))],
  ])("%s blocks, and the call is not sent again", async (_, answer) => {
    const { code, stdout, said, paths } = await hookAgainst(answer);
    expect([code, JSON.parse(stdout).decision, said, paths]).toEqual([2, "deny", "store_unavailable", ["/v1/hooks"]]);
  });

  test("silence blocks before the host's limit", async () => {
    const { code, stdout } = await hookAgainst(() => {}, "--timeout", "2s");
    expect([code, JSON.parse(stdout).reason]).toEqual([2, expect.stringContaining("limit of 2s")]);
  });

  test.each([
    ["a sidecar without the route", 404, '{"error":{"code":"not_found","message":"There is no such route."}}'],
    ["a proxy that takes no HTTP/1.0", 426, "Upgrade Required"],
    ["another that says so its own way", 505, "HTTP Version Not Supported"],
  ])("%s is asked the long way", async (_, status, body) => {
    const { code, paths } = await hookAgainst((socket) => socket.end(reply(status, body)));
    expect([code, ...paths.slice(0, 2)]).toEqual([2, "/v1/hooks", "/v1/join"]);
  });

  test("a denial keeps a character that comes in two pieces", async () => {
    const violations = [{ code: "rule_denied", field: "tool", message: "Over €50.", rule: "a" }];
    const bytes = Buffer.from(reply(200, JSON.stringify({ verdict: "deny", retry: "never", violations })));
    const { stderr } = await hookAgainst(async (socket) => {
      for (const byte of bytes) await sleep(1, socket.write(Buffer.of(byte)));
    });
    expect(stderr).toContain("Over €50.");
  });

  test("an allow may come in pieces, or with no length", async () => {
    async function trickle(socket) {
      for (const piece of reply(200, ALLOW).match(/.{1,9}/gs)) await sleep(1, socket.write(piece));
    }
    expect((await hookAgainst(trickle)).said).toBe("pass");
    expect((await hookAgainst((socket) => socket.end(`HTTP/1.0 200 OK\r\n\r\n${ALLOW}`))).said).toBe("pass");
  });
});
