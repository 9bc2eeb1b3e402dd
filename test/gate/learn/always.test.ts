import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LocalGate } from "../../../src/gate/local-gate.ts";
import { until } from "../../support/site.ts";
import { createPast, FLOWS, TOKEN } from "./support.ts";

const CODING = `# Mine.
version: 1
extends: coding-agent
default: ask
approvals: { wait: 0s }
tools:
  pay: { action: allow, rules: [{ when: args.amount > 5, action: ask }] }
  send: ask # for now
  post: { action: allow, secrets: ask }
paths:
  write: [.]
  outside: ask
shell:
  ask: [git push]
`;

async function createAlways(policy = CODING, files = []) {
  const past = await createPast(policy, files);
  const preview = async (...call) => past.operator.previewAlways(await past.ask(...call));
  return {
    ...past,
    preview,
    text: () => readFileSync(past.site.policy, "utf8"),
    async always(...call) {
      const { request, digest, reasons } = await preview(...call);
      expect(reasons).toBeUndefined();
      const { additions } = await past.operator.always(request, digest);
      return additions.map(({ section, entry }) => `${section}: ${entry}`);
    },
  };
}

test("a preview changes nothing; the rule then lets the call pass, closes the request and is recorded", async () => {
  const { preview, operator, text, call, records, site } = await createAlways();
  const offer = await preview("send", { to: "ann" });
  expect(offer.lines).toEqual([
    { change: "removed", line: 8, text: "  send: ask # for now" },
    { change: "added", line: 8, text: "  send: allow # for now" },
  ]);
  expect(text()).toBe(CODING);
  await operator.always(offer.request, offer.digest);
  expect(text()).toBe(CODING.replace("send: ask", "send: allow"));
  expect([await call("send", { to: "ann" }), await operator.pending()]).toEqual(["allow", []]);
  expect(await records({ kind: "always" })).toMatchObject([
    { by: "olive", run: "main", request: offer.request, file: site.policy, added: ["tools: send"] },
  ]);
});

test("a held call goes ahead", async () => {
  const { call, operator } = await createAlways(CODING.replace("wait: 0s", "wait: 30s"));
  const held = call("send");
  const { id } = await until(async () => (await operator.pending())[0]);
  await operator.always(id, (await operator.previewAlways(id)).digest);
  expect(await held).toBe("allow");
});

test("each rule is narrow", async () => {
  const { always, call, site } = await createAlways(CODING, ["../lib/one/a.md", "../lib/two/a.md"]);
  expect(await always("find", {}, { server: "docs" })).toEqual(["tools: docs/find"]);
  expect(await call("find", {}, { server: "other" })).toBe("needs_human");

  expect(await always("shell", { command: "bash -c 'CI=1 npm run build && node job.js 1'" })).toEqual([
    "shell.allow: npm run build",
    "shell.allow: node job.js",
  ]);
  for (const command of ["npm run deploy", "node other.js"])
    expect(await call("shell", { command })).toBe("needs_human");

  expect(await always("fetch", { url: "http://localhost:3000/" })).toEqual([
    "network.private: localhost:3000",
    "network.http: localhost:3000",
  ]);
  expect(await call("fetch", { url: "http://localhost:3001/" })).toBe("needs_human");

  expect(await always("read", { path: "../lib/one/a.md" })).toEqual([`paths.read: ${site.root}/lib/one`]);
  expect(await call("read", { path: "../lib/two/a.md" })).toBe("needs_human");
  expect(await always("read", { path: "~/a.md" })).toEqual([`paths.read: ${site.env.HOME}/a.md`]);
});

test("a tool that takes commands is not allowed bare", async () => {
  const { always, call } = await createAlways();
  expect(await always("run_command", { command: "make check" })).toEqual([
    "tools: run_command",
    "shell.allow: make check",
  ]);
  expect(await call("run_command", { command: "make install" })).toBe("needs_human");
});

test.each([
  ["pay", { amount: 9 }, "nothing overrides a rule"],
  ["post", { body: TOKEN }, "holds a secret"],
  ["shell", { command: "$TOOL a" }, "unclear"],
  ["shell", { command: "git push" }, "No addition overrides"],
  ["shell", { command: "sudo sh -c ls" }, "any other command"],
  ["shell", { command: "python3 -c 'print(1)'" }, "any other command"],
  ["write", { path: ".git/config" }, "No addition overrides"],
  ["list", { path: "/" }, "too wide"],
  ["list", { path: "~" }, "too wide"],
  ["*", {}, "read as a pattern"],
  ["run_command", { command: "cat .env" }, "refused all the same"],
])("no rule covers %s %j", async (tool, args, reason) => {
  const { preview, operator, text } = await createAlways();
  const refusal = await preview(tool, args);
  expect(refusal).toMatchObject({ possible: false, reasons: [expect.stringContaining(reason)] });
  expect(JSON.stringify(refusal)).not.toContain(TOKEN);
  await expect(operator.always(refusal.request, "")).rejects.toThrow(reason);
  expect(text()).toBe(CODING);
});

test("no rule covers a flow", async () => {
  const { call, preview } = await createAlways(FLOWS);
  await call("inbox");
  expect((await preview("mail")).reasons).toEqual([expect.stringContaining("no rule covers a flow")]);
});

test("nothing is added after the file, or one that it extends, has changed, or the request was rejected", async () => {
  const { preview, operator, site, text, edit } = await createAlways();
  const team = site.setPolicy({}, join(site.workspace, "team.yaml"));
  edit(CODING.replace("extends: coding-agent", "extends: ./team.yaml"));
  for (const file of [site.policy, team]) {
    const { request, digest } = await preview("send");
    writeFileSync(file, "\n", { flag: "a" });
    await expect(operator.always(request, digest)).rejects.toThrow("changed since the preview");
  }
  const { request, digest } = await preview("send");
  await operator.reject(request);
  await expect(operator.always(request, digest)).rejects.toThrow("no longer waiting");
  expect(text()).toContain("send: ask");
});

test("a link stays a link, the mode is kept, and a read-only file is left alone", async () => {
  const { always, preview, site } = await createAlways();
  const real = join(site.root, "real.yaml");
  renameSync(site.policy, real);
  symlinkSync(real, site.policy);
  chmodSync(real, 0o640);
  await always("send");
  expect([lstatSync(site.policy).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
  chmodSync(real, 0o440);
  expect((await preview("other")).reasons).toEqual([expect.stringContaining("read-only")]);
});

test("the file that is edited is the one that asks: a parent's, or the user's behind a generated one", async () => {
  const { join: joinRun, keeper, operator, site } = await createAlways();
  const child = await joinRun("child", { parent: "main", policy: { tools: { "*": "allow" } } });
  expect((await operator.previewAlways((await child.decide("send")).request)).file).toBe(site.policy);

  mkdirSync(join(site.state, "setup"));
  const path = site.setPolicy({ extends: site.policy }, join(site.state, "setup", "layer.json"));
  const gate = await LocalGate.join(keeper, { run: "layered", policy: { path } });
  const { decision } = await gate.admit({ tool: "send", args: {} });
  expect((await operator.previewAlways(decision.request)).file).toBe(site.policy);
});

test("a call that was always allowed is then learned as free", async () => {
  const { always, call, learn } = await createAlways();
  await always("send");
  await call("send");
  expect((await learn()).judge("send")).toBe("allow");
});
