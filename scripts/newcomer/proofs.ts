import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import own from "../../package.json" with { type: "json" };
import { REPOSITORY, type User } from "./user.ts";

const MODULES = join(REPOSITORY, "node_modules");
const SERVER = join(MODULES, "@modelcontextprotocol/server-filesystem/dist/index.js");

/** After `gatelatch setup`, the real filesystem server still reads, and no longer writes a `.env`. */
export async function proveCommand(user: User, gatelatch: string): Promise<void> {
  const [config, notes, secrets] = [join(user.home, ".cursor/mcp.json"), ...["notes.txt", ".env"].map(user.path)];
  mkdirSync(join(user.home, ".cursor"));
  writeFileSync(
    config,
    JSON.stringify({ mcpServers: { files: { command: user.node, args: [SERVER, user.project] } } }),
  );
  writeFileSync(notes, "hello");

  /** As an editor would: it starts whatever the config names. */
  async function actAsAgent() {
    const entry = JSON.parse(readFileSync(config, "utf8")).mcpServers.files;
    const client = new Client({ name: "newcomer", version: "1" });
    await client.connect(new StdioClientTransport({ ...entry, env: { ...user.env, ...entry.env }, stderr: "ignore" }));
    const read = await client.callTool({ name: "read_text_file", arguments: { path: notes } });
    await client.callTool({ name: "write_file", arguments: { path: secrets, content: "A=1" } });
    await client.close();
    const wrote = existsSync(secrets);
    rmSync(secrets, { force: true });
    return { read: read.content, wrote };
  }

  const read = [{ type: "text", text: "hello" }];
  assert.deepEqual(await actAsAgent(), { read, wrote: true });
  user.run(gatelatch, "setup", "cursor", "--yes");
  assert.deepEqual(await actAsAgent(), { read, wrote: false });
  assert.match(user.run(gatelatch, "log", "--verdict", "deny"), /path_denied/);
  user.run(gatelatch, "doctor", "cursor");
}

function compile(user: User, ...args: string[]): void {
  const types = ["--types", "node", "--typeRoots", join(MODULES, "@types")];
  user.run(user.node, join(MODULES, "typescript/bin/tsc"), "--strict", ...types, ...args);
}

const PROGRAM = `import { writeFileSync } from "node:fs";
import { openGate } from "gatelatch";
import { loadPolicy } from "gatelatch/engine";

async function main() {
  await loadPolicy("version: 1", { folder: "/" });
  const gate = await openGate({ policy: { version: 1, tools: { kept: "allow" } }, run: "newcomer" });
  for (const tool of ["kept", "refused"]) {
    const write = gate.guard(tool, (args: { text: string }) => writeFileSync(tool, args.text));
    await write({ text: "ran" }).catch(() => {});
    // @ts-expect-error: a guarded tool keeps its types
    () => write({ text: 1 });
  }
  await gate.close();
}
main();
`;

/** A typed program, as an ES module and as CommonJS, compiles with no optional peer, and runs only the allowed tool. */
export function proveLibrary(user: User): void {
  const sources = ["program.mts", "program.cts"];
  for (const name of sources) writeFileSync(user.path(name), PROGRAM);
  compile(user, "--module", "nodenext", ...sources);
  compile(user, "--module", "preserve", "--noEmit", "program.mts");
  for (const program of ["program.mjs", "program.cjs"]) {
    user.run(user.node, program);
    assert.deepEqual([existsSync(user.path("kept")), existsSync(user.path("refused"))], [true, false]);
    rmSync(user.path("kept"));
  }
}

const BANK = `import { z } from "zod";
export const payment = z.object({ amount: z.number(), currency: z.string() });
export declare const bank: { pay(args: object, options?: { signal: AbortSignal }): Promise<string> };
`;

/** The programs in library.md compile as strict TypeScript, against the installed package and the real frameworks. */
export function proveManual(user: User): void {
  symlinkSync(MODULES, join(user.project, "../node_modules"));
  writeFileSync(user.path("bank.mts"), BANK);
  writeFileSync(user.path("model.mts"), "export declare const model: never;");
  const manual = readFileSync(user.path("node_modules/gatelatch/docs/library.md"), "utf8");
  const names = [...manual.matchAll(/^```js\n(.*?)^```/gms)].map(([, program = ""], index) => {
    writeFileSync(user.path(`example-${index}.mts`), program);
    return `example-${index}.mts`;
  });
  compile(user, "--module", "nodenext", "--noEmit", "--skipLibCheck", ...names);
}

const LARGEST_PACK = 8e6;
const PACKED = /^(?:(?:dist|docs|schema|examples)\/|(?:[A-Z]+\.md|package\.json)$)/;

export function provePack({ size, files }: { size: number; files: { path: string }[] }): void {
  const paths = files.map(({ path }) => path);
  const entries = Object.values(own.exports).flatMap((entry) =>
    typeof entry === "string" ? [] : Object.values(entry),
  );
  for (const path of [own.bin.gatelatch, ...entries, "dist/THIRD-PARTY-NOTICES.txt", "dist/web/index.html"]) {
    assert.ok(paths.includes(path.replace("./", "")), `The pack lacks ${path}.`);
  }
  assert.deepEqual(
    paths.filter((path) => !PACKED.test(path)),
    [],
  );
  assert.ok(size < LARGEST_PACK, `The pack has grown to ${size} bytes.`);
}
