// Builds gatelatch-VERSION.mcpb, an extension for Claude Desktop, and its checksum. See docs/setup.md.
import { execSync } from "node:child_process";
import { hash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, sep } from "node:path";
import { parseArgs } from "node:util";
import { validateManifest } from "@anthropic-ai/mcpb";
import { zipSync } from "fflate";
import own from "../package.json" with { type: "json" };

const REPOSITORY = join(import.meta.dirname, "..");
/** libsql's native libraries, each a package of its own. */
const TARGETS = ["darwin-arm64", "darwin-x64", "win32-x64-msvc", "linux-x64-gnu", "linux-arm64-gnu"];
/** So that the same files give the same checksum. */
const MODIFIED = new Date(2000, 0, 1);

const { values } = parseArgs({
  options: {
    dist: { type: "string", default: join(REPOSITORY, "dist") },
    out: { type: "string", default: "." },
    local: { type: "boolean" },
  },
});

const reference = (name: string) => `\${${name}}`;

function manifestFor(targets: string[]) {
  return {
    manifest_version: "0.3",
    name: own.name,
    display_name: "Gatelatch",
    version: own.version,
    description:
      "Puts one MCP server behind a policy, approvals and a kill switch. With no server set, it protects nothing.",
    long_description: `It gates only the server that you enter in its settings. It runs on ${targets.join(", ")}.`,
    author: { name: "Gatelatch" },
    server: {
      type: "node",
      entry_point: "dist/cli.js",
      mcp_config: {
        command: "node",
        args: [`${reference("__dirname")}/dist/cli.js`, "extension"],
        env: { GATELATCH_SERVER: reference("user_config.server"), GATELATCH_POLICY: reference("user_config.policy") },
      },
    },
    tools_generated: true,
    compatibility: {
      platforms: [...new Set(targets.map((target) => target.split("-")[0]))],
      runtimes: { node: own.engines.node },
    },
    user_config: {
      server: {
        type: "string",
        title: "Server",
        description: "The command or https:// address of the MCP server to gate. Put quotes around a path with spaces.",
        default: "",
      },
      policy: {
        type: "file",
        title: "Policy",
        description: "Leave this empty to use ~/.config/gatelatch/gatelatch.yaml, which is written if it is missing.",
        default: "",
      },
    },
  };
}

/** npm installs only this platform's library, so the others are fetched, at the versions and digests in the lock file. */
function fetchLibraries(folder: string): void {
  const { packages } = JSON.parse(fs.readFileSync(join(REPOSITORY, "package-lock.json"), "utf8"));
  const locked = TARGETS.map((target) => `@libsql/${target}`).map((name) => {
    const { version, integrity } = packages[`node_modules/${name}`];
    return { name, version, integrity };
  });
  const dependencies = Object.fromEntries(locked.map(({ name, version }) => [name, version]));
  const entries = Object.fromEntries(locked.map(({ name, ...entry }) => [`node_modules/${name}`, entry]));
  const lock = { lockfileVersion: 3, packages: { "": { dependencies }, ...entries } };
  fs.writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies }));
  fs.writeFileSync(join(folder, "package-lock.json"), JSON.stringify(lock));
  execSync("npm ci --force --ignore-scripts --no-audit --no-fund --loglevel=error", { cwd: folder, stdio: "inherit" });
}

function filesIn(folder: string, under: string): [name: string, bytes: Uint8Array][] {
  const paths = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  return paths
    .filter((path) => fs.statSync(path).isFile())
    .sort()
    .map((path) => [`${under}/${relative(folder, path).replaceAll(sep, "/")}`, fs.readFileSync(path)]);
}

const scratch = fs.mkdtempSync(join(tmpdir(), "gatelatch-bundle-"));
try {
  if (!values.local) fetchLibraries(scratch);
  const libraries = join(values.local ? REPOSITORY : scratch, "node_modules", "@libsql");
  const targets = TARGETS.filter((target) => fs.existsSync(join(libraries, target)));
  const manifest = join(scratch, "manifest.json");
  fs.writeFileSync(manifest, `${JSON.stringify(manifestFor(targets), null, 2)}\n`);
  if (!validateManifest(manifest)) throw new Error("The manifest is not valid.");

  const files = [
    ["manifest.json", fs.readFileSync(manifest)],
    ...filesIn(values.dist, "dist").filter(([name]) => !name.startsWith("dist/lib/")),
    ...filesIn(join(REPOSITORY, "schema"), "schema"),
    ...filesIn(join(REPOSITORY, "node_modules", "libsql"), "node_modules/libsql"),
    ...targets.flatMap((target) => filesIn(join(libraries, target), `node_modules/@libsql/${target}`)),
  ];
  const archive = zipSync(Object.fromEntries(files), { mtime: MODIFIED });
  const name = `${own.name}-${own.version}.mcpb`;
  fs.mkdirSync(values.out, { recursive: true });
  fs.writeFileSync(join(values.out, name), archive);
  fs.writeFileSync(join(values.out, `${name}.sha256`), `${hash("sha256", archive)}  ${name}\n`);
  console.log(`Wrote ${join(values.out, name)} (${(archive.length / 1e6).toFixed(1)} MB) for ${targets.join(", ")}.`);
} finally {
  fs.rmSync(scratch, { recursive: true });
}
