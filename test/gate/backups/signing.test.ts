import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import canonicalize from "canonicalize";
import { expect, test } from "vitest";
import { createGate, HOUR } from "../../support/gate.ts";

const hasOpenssl = /^OpenSSL [3-9]/.test(spawnSync("openssl", ["version"]).stdout?.toString() ?? "");

async function scene() {
  const world = await createGate({ tools: { read: "allow" } });
  const { site, send } = world;
  await send("read", { note: "Zoë\u200b \u0001 \\u200b \u2028 \u{e0041} \ud800" });
  await site.ok("keygen");
  const read = (name) => readFileSync(join(site.workspace, name), "utf8");
  const write = (name, content) => writeFileSync(join(site.workspace, name), content);
  const elsewhere = join(site.root, "elsewhere");
  /** Verifies on a machine with no ledger, and gives the exit code and the output. */
  async function verify(...args) {
    const { code, stdout, stderr } = await site.run(["verify", ...args], {
      env: { ...site.env, GATELATCH_HOME: elsewhere },
    });
    expect(existsSync(elsewhere)).toBe(false);
    return `${code} ${stdout}${stderr}`;
  }
  const sign = (out = "signed") => site.ok("checkpoint", "--sign", "gatelatch.key", "--out", out);
  return { ...world, read, write, verify, sign };
}

const KEY = ["--key", "gatelatch.pub"];
const AGAINST = ["--checkpoint", "signed", ...KEY];

test("the private key is private, is kept from tools, and is never replaced", async () => {
  const { site, read, decide } = await scene();
  const path = join(site.workspace, "gatelatch.key");
  const key = read("gatelatch.key");
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await decide("read", { path })).violations).toContainEqual(
    expect.objectContaining({ code: "gate_protected" }),
  );
  for (const out of ["gatelatch.key", "gatelatch.pem"]) expect((await site.run(["keygen", "--out", out])).code).toBe(1);
  expect([read("gatelatch.key"), existsSync(join(site.workspace, "gatelatch.pem"))]).toEqual([key, false]);
});

test("a checkpoint is checked with the public key alone, and any change to it fails", async () => {
  const { site, read, write, verify, sign } = await scene();
  await sign();
  const saved = JSON.parse(read("signed"));
  write(
    "pretty",
    `\ufeff${JSON.stringify(Object.fromEntries(Object.entries(saved).reverse()), null, 2).replaceAll("\n", "\r\n")}`,
  );
  expect(await verify("pretty", ...KEY)).toMatch(/^0 The checkpoint of ledger \w+ at .* is signed by key \w{64}/);
  for (const [change, fault] of [
    [{ at: "2020-01-01T00:00:00.000Z" }, "it was edited"],
    [{ heads: { gate: saved.heads.gate } }, "it was edited"],
    [{ anchors: saved.heads }, "it was edited"],
    [{ signature: "" }, "it was edited"],
    [{ signature: undefined, signedBy: undefined }, "has no signature"],
  ]) {
    write("changed", JSON.stringify({ ...saved, ...change }));
    expect(await verify("changed", ...KEY)).toMatch(new RegExp(`^1 .*${fault}`));
  }
  expect((await site.run(["verify", "--checkpoint", "changed", ...KEY])).code).toBe(1);
  await site.ok("verify", "--checkpoint", "changed");
  await site.ok("verify", ...AGAINST);
  expect(await site.ok("verify", "--checkpoint", "signed")).toMatch("signature was not checked");
  await site.ok("keygen", "--out", "other.key");
  expect(await verify("signed", "--key", "other.pub")).toMatch(/^1 .*not signed with this key/);
  expect(await verify(...AGAINST)).toMatch(/There is no ledger at/);
  for (const args of [["signed"], KEY, ["signed", "--key", "signed"]]) expect(await verify(...args)).toMatch(/^2 /);
  expect((await site.run(["checkpoint", "--sign", "gatelatch.pub"])).stderr).toMatch("is a public key");
});

test.runIf(hasOpenssl || process.env.CI)("keys and signatures pass both ways with openssl", async () => {
  const { site, read, write, verify, sign } = await scene();
  const openssl = (words) => execFileSync("openssl", words.split(" "), { cwd: site.workspace, stdio: "pipe" });
  await sign();
  const { signature, ...content } = JSON.parse(read("signed"));
  write("message", canonicalize(content));
  write("signature", Buffer.from(signature, "base64"));
  expect(String(openssl("pkeyutl -verify -pubin -inkey gatelatch.pub -rawin -in message -sigfile signature"))).toMatch(
    "Verified",
  );
  expect(openssl("pkeyutl -sign -inkey gatelatch.key -rawin -in message").toString("base64")).toBe(signature);

  openssl("genpkey -algorithm ed25519 -out theirs.pem");
  openssl("pkey -in theirs.pem -pubout -out theirs.pub");
  await site.ok("checkpoint", "--sign", "theirs.pem", "--out", "theirs");
  expect(await verify("theirs", "--key", "theirs.pub")).toMatch(/^0 /);
  openssl("genpkey -algorithm ed448 -out other.pem");
  openssl("pkey -in theirs.pem -aes256 -passout pass:words -out locked.pem");
  expect((await site.run(["checkpoint", "--sign", "other.pem"])).stderr).toMatch("not an Ed25519 key");
  expect((await site.run(["checkpoint", "--sign", "locked.pem"])).stderr).toMatch("has a passphrase");
});

test.each([false, true])("a log and a backup are checked against it (pruned: %s)", async (pruned) => {
  const { site, send, write, verify, sign, operator, pass, now } = await scene();
  await site.ok("checkpoint", "--out", "early");
  await send("read", { n: 0 });
  pass(HOUR);
  if (pruned) await operator.prune(now());
  for (const n of [1, 2]) await send("read", { n });
  await site.ok("store", "backup", "short");
  await send("read", { n: 3 });
  await sign();
  await send("read", { n: 4 });
  await site.ok("store", "backup", "backup");
  const log = await site.ok("log", "--json");
  write("log", log.replaceAll("\n", "\r\n"));
  write("log-cr", log.replaceAll("\n", "\r"));
  for (const file of ["log", "log-cr", "backup"])
    expect(await verify(file, ...AGAINST)).toMatch(/^0 .*Intact.*the 1 record beyond/s);
  expect(await verify("short", ...AGAINST)).toMatch(/^1 .*main #6: The chain was cut/s);
  expect(await verify("backup", "--checkpoint", "early")).toMatch(pruned ? /^1 .*Use a later checkpoint/ : /^0 /);

  const piped = await site.run(["verify", "/dev/stdin"], { input: log.replace('"n":1', '"n":9') });
  expect(piped).toMatchObject({ code: 2, stdout: "" });

  const without = (pattern) =>
    log
      .split("\n")
      .filter((line) => !pattern.test(line))
      .join("\n");
  for (const [changed, fault] of [
    [log.replace('"n":1', '"n":9'), "main #4: This record does not match its hash"],
    [without(/"n":2/), "main #6: Record 5 should come before"],
    [without(/"n":[34]/), "main #6: The chain was cut"],
    [without(/"run":"main".*"seq":[1-4],/), "main #5: The log lacks the records before"],
    [without(/"run":"main"/), "The chain was cut"],
  ]) {
    write("changed", changed);
    expect(await verify("changed", ...AGAINST)).toMatch(new RegExp(`^1 .*${fault}`, "s"));
  }
});
