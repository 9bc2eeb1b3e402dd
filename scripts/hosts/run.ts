// Runs real coding agents against a scripted model, after `gatelatch setup`. See docs/setup.md.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { DRIVERS, type Driven } from "./drivers.ts";
import { runScenario } from "./scenario.ts";
import { createStage, put, REPOSITORY } from "./stage.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    from: { type: "string" },
    dist: { type: "string", default: join(REPOSITORY, "dist") },
    inside: { type: "string" },
  },
});
const hosts = (positionals.length > 0 ? positionals : Object.keys(DRIVERS)) as Driven[];
const modules = resolve(values.from ?? "", "node_modules");

function stop(message: string): never {
  console.error(message);
  process.exit(2);
}

/** Starts this script again with only loopback, and with processes, an environment and an /etc of its own. */
function isolate(): number {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "gatelatch-hosts-")));
  put(join(root, "etc/passwd"), `root:x:0:0::${root}:/bin/bash\n`);
  put(join(root, "etc/hosts"), "127.0.0.1 localhost\n");
  // Copilot CLI does not start without these.
  cpSync("/etc/ssl/certs/ca-certificates.crt", join(root, "etc/ssl/certs/ca-certificates.crt"));
  const spaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"];
  if (process.getuid?.() !== 0) spaces.push("--map-root-user");
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1), "--inside", root];
  const env = { PATH: "/usr/bin:/bin:/usr/sbin:/sbin", HOME: root };
  const { status, error } = spawnSync("unshare", [...spaces, ...again], { env, stdio: "inherit" });
  if (error) stop(`This needs Linux, with \`unshare\` and \`ip\`: ${error.message}`);
  if (status === 0) rmSync(root, { recursive: true });
  else console.error(`Settings, state and each host's log are in ${root}.`);
  return status ?? 1;
}

async function runAll(root: string): Promise<number> {
  execFileSync("ip", ["link", "set", "lo", "up"]);
  if (Object.keys(networkInterfaces()).join() !== "lo")
    stop("There is a network besides loopback. Leave out --inside.");
  execFileSync("mount", ["--bind", join(root, "etc"), "/etc"]);
  let failures = 0;
  for (const host of hosts) {
    const { version } = JSON.parse(readFileSync(join(modules, DRIVERS[host].package, "package.json"), "utf8"));
    const passed: string[] = [];
    try {
      await runScenario(host, createStage(join(root, host), values.dist), modules, (what) => passed.push(what));
      console.log(`ok    ${host} ${version}: ${passed.join(", ")}`);
    } catch (error) {
      failures++;
      console.log(`FAIL  ${host} ${version}, after ${passed.join(", ") || "nothing"}:`, error);
    }
  }
  return failures > 0 ? 1 : 0;
}

if (!hosts.every((host) => host in DRIVERS)) stop(`Choose among ${Object.keys(DRIVERS).join(", ")}.`);
const missing = hosts.filter((host) => !values.from || !existsSync(join(modules, DRIVERS[host].program)));
if (missing.length > 0) {
  const packages = missing.map((host) => DRIVERS[host].package).join(" ");
  stop(
    `Install the hosts outside this project, and name that folder:\n\n  npm install --prefix DIR --ignore-scripts ${packages}\n  npm run hosts -- --from DIR`,
  );
}
process.exit(values.inside ? await runAll(values.inside) : isolate());
