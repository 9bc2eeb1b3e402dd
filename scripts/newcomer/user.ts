import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

export const REPOSITORY = join(import.meta.dirname, "../..");

/** `npm run` names these. They say where packages come from, which a throw-away home would not know. */
const NPM_PLACES =
  /^(?:npm_config_(?:userconfig|globalconfig|cache|registry)|https?_proxy|no_proxy|NODE_EXTRA_CA_CERTS)$/i;

export type User = ReturnType<typeof createUser>;

/** Someone with this Node, an empty home, an empty project and an empty folder for global packages. */
export function createUser(scratch: string, node: string) {
  const root = mkdtempSync(join(scratch, "user-"));
  const [home, project, prefix] = [join(root, "home"), join(root, "project"), join(root, "global")];
  for (const folder of [home, project, prefix]) mkdirSync(folder);
  const env = { PATH: [dirname(node), "/usr/bin", "/bin"].join(delimiter), HOME: home, GATELATCH_DESKTOP: "off" };
  const npmEnv = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => NPM_PLACES.test(name))),
    ...env,
    npm_config_prefix: prefix,
  };
  const settings = { cwd: project, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 26 } as const;
  return {
    node,
    home,
    project,
    prefix,
    env,
    path: (name: string) => join(project, name),
    run: (program: string, ...args: string[]) => execFileSync(program, args, { ...settings, env }),
    npm: (args: string[], cwd = project) => execFileSync("npm", args, { ...settings, cwd, env: npmEnv }),
  };
}
