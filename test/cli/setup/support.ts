import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createSite, jsonLines } from "../../support/site.ts";

export const MARKER_SERVER = join(import.meta.dirname, "../../support/marker-server.mjs");

/** A site whose PATH holds no host, with ways to read and write its home folder. */
export function createMachine() {
  const site = createSite();
  site.env.PATH = join(site.root, "bin");
  mkdirSync(site.env.PATH);
  symlinkSync(execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim(), join(site.env.PATH, "git"));
  const home = site.env.HOME;
  const place = (path) => (path.startsWith("/") ? path : join(home, path));
  return Object.assign(site, {
    home,
    userPolicy: join(home, ".config/gatelatch/gatelatch.yaml"),
    put(path, content) {
      mkdirSync(dirname(place(path)), { recursive: true });
      const isText = typeof content === "string" || Buffer.isBuffer(content);
      writeFileSync(place(path), isText ? content : JSON.stringify(content, null, 2));
      return place(path);
    },
    text: (path) => readFileSync(place(path), "utf8"),
    json: (path) => JSON.parse(readFileSync(place(path), "utf8")),
    /** Every file and folder in the home folder, but for the policy's. */
    snapshot: () =>
      Object.fromEntries(
        readdirSync(home, { recursive: true })
          .filter((name) => !/^\.config(?:$|\/gatelatch)/.test(name))
          .map((name) => [name, statSync(place(name)).isFile() ? readFileSync(place(name), "latin1") : "folder"]),
      ),
    async doctor(...args) {
      const rows = jsonLines((await site.run(["doctor", ...args, "--json"])).stdout);
      return Object.fromEntries(rows.map((row) => [row.server ?? row.door, row]));
    },
    /** Runs a hook's line as a host would: in a shell, with none of Gatelatch's variables. */
    fire: (line, payload) =>
      new Promise((resolve) => {
        const options = { cwd: site.workspace, env: { HOME: home, PATH: site.env.PATH } };
        const child = execFile("/bin/sh", ["-c", line], options, (_error, stdout, stderr) =>
          resolve({ code: child.exitCode, stdout, stderr }),
        );
        child.stdin.on("error", () => {}).end(JSON.stringify({ cwd: site.workspace, session_id: "one", ...payload }));
      }),
  });
}
