import { execFile } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const REPOSITORY = join(import.meta.dirname, "..", "..");

export function put(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
}

/** A throw-away home and project under `root`, with a copy of the built command in a folder whose name needs quoting. */
export function createStage(root: string, dist: string) {
  const [home, project, scratch] = ["home", "project", "tmp"].map((name) => join(root, name)) as [
    string,
    string,
    string,
  ];
  const installed = join(root, "Ada's tools");
  for (const folder of [home, project, scratch]) mkdirSync(folder, { recursive: true });
  cpSync(dist, join(installed, "dist"), { recursive: true });
  symlinkSync(join(REPOSITORY, "node_modules"), join(installed, "node_modules"));
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home, TMPDIR: scratch, SHELL: "/bin/bash" };

  /** Only the operator's commands are told where the state is. The hosts must get that from what set-up wrote. */
  const gatelatch = (...args: string[]) =>
    new Promise<{ code: number | null; output: string }>((resolve) => {
      const options = { cwd: project, env: { ...env, GATELATCH_HOME: join(root, "state"), GATELATCH_DESKTOP: "off" } };
      const script = join(installed, "dist", "cli.js");
      const child = execFile(process.execPath, [script, ...args], options, (_error, stdout, stderr) =>
        resolve({ code: child.exitCode, output: stdout + stderr }),
      );
    });
  const rows = async (...args: string[]): Promise<Record<string, string>[]> => {
    const { output } = await gatelatch(...args, "--json");
    return output.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
  };
  return { root, home, project, installed, env, gatelatch, rows };
}

export type Stage = ReturnType<typeof createStage>;
