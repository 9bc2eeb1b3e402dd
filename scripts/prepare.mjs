// Builds the package whenever npm installs it from source. Plain JavaScript, because nothing may be installed yet.
import { execSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

// Standard output is left to npm, which may be printing JSON.
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

/**
 * Asked to install a git URL globally, npm links its temporary clone in place of the folder that it has made for the
 * package, unpacks through that link, and deletes the clone. This gives the link, if that is what is going on.
 */
function doomedLink() {
  const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isGitClone } = process.env;
  if (!isGitClone || !prefix) return undefined;
  const path = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "gatelatch");
  return existsSync(path) && realpathSync(path) === realpathSync(".") ? path : undefined;
}

const place = doomedLink();
if (place) {
  unlinkSync(place);
  mkdirSync(place);
}

// For a global install, npm runs this script without installing what it needs.
if (!existsSync("node_modules/tsdown")) {
  run("npm ci --include=dev --prefix . --global=false --location=project --ignore-scripts --no-audit --no-fund");
}
run("tsdown");

// The run-time dependencies went with the folder that the link replaced.
if (place) {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  for (const [path, { dev, devOptional }] of Object.entries(packages)) {
    if (!dev && !devOptional && existsSync(path)) cpSync(path, join(place, path), { recursive: true });
  }
}
