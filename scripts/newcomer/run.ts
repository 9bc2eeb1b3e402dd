// Installs the committed tree in each way that the README offers, outside the checkout, and proves that it protects.
// Usage: npm run newcomer -- [OTHER_NODE...]. It fetches packages, and needs a POSIX system.
import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { proveCommand, proveLibrary, proveManual, provePack } from "./proofs.ts";
import { createUser, REPOSITORY, type User } from "./user.ts";

const nodes = [process.execPath, ...process.argv.slice(2).map((path) => resolve(path))];
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "gatelatch-newcomer-")));
const versionOf = (node: string) => execFileSync(node, ["--version"], { encoding: "utf8" }).trim();

async function step(node: string, name: string, act: (user: User) => Promise<void> | void): Promise<void> {
  const started = performance.now();
  try {
    await act(createUser(scratch, node));
    console.log(`ok    ${versionOf(node)}  ${name} (${Math.round((performance.now() - started) / 1000)} s)`);
  } catch (error) {
    const { message, stdout = "" } = error as Error & { stdout?: string };
    console.log(`FAIL  ${versionOf(node)}  ${name}\n${message}\n${stdout}`);
    process.exitCode = 1;
  }
}

function installGlobally(user: User, source: string, cwd?: string): Promise<void> {
  user.npm(["install", "--global", source], cwd);
  return proveCommand(user, join(user.prefix, "bin/gatelatch"));
}

function addDependency(user: User, source: string): void {
  writeFileSync(user.path("package.json"), "{}");
  user.npm(["install", source]);
}

async function tryBothWays(node: string, name: string, source: string): Promise<void> {
  await step(node, `${name}, globally`, (user) => installGlobally(user, source));
  await step(node, `${name}, as a dependency`, (user) => {
    addDependency(user, source);
    proveLibrary(user);
    return proveCommand(user, user.path("node_modules/.bin/gatelatch"));
  });
}

const packs = new Map<string, string>();
try {
  for (const node of nodes) {
    const clone = mkdtempSync(join(scratch, "clone-"));
    execFileSync("git", ["clone", "--quiet", REPOSITORY, clone]);
    await step(node, "a fresh checkout, globally", (user) => installGlobally(user, ".", clone));
    await step(node, "npm pack", (user) => {
      const [pack] = JSON.parse(user.npm(["pack", "--json"], clone));
      console.log(`      ${pack.entryCount} files, ${pack.size} bytes, ${pack.unpackedSize} unpacked`);
      packs.set(node, join(clone, pack.filename));
      provePack(pack);
    });
    await tryBothWays(node, "a git URL", `git+${pathToFileURL(clone)}`);
  }
  for (const [builder, pack] of packs) {
    await step(builder, "the manual's programs, as TypeScript", (user) => {
      addDependency(user, pack);
      proveManual(user);
    });
    for (const node of nodes) await tryBothWays(node, `the pack from ${versionOf(builder)}`, pack);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
