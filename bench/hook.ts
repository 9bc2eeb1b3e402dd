import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, inScratchFolder, median, plainEnvironment, ratio } from "./support/measure.ts";

const WARM_UP = 5;
const ROUNDS = 150;
const POLICY = "version: 1\nextends: [coding-agent]\ndefault: ask\npaths: { write: [$PROJECT] }\n";

/**
 * Times whole hook processes, taking turns with `node -e 0` so that all meet the same load.
 * `other` is the command line of another Claude Code hook to time beside them.
 */
export function benchHook(other: string[] = []): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    const project = join(folder, "project");
    const policy = join(folder, "gatelatch.yaml");
    mkdirSync(join(project, "src"), { recursive: true });
    writeFileSync(policy, POLICY);
    const calls = {
      shell: { tool_name: "Bash", tool_input: { command: "git status --short && ls -la src | head -20" } },
      file: { tool_name: "Write", tool_input: { file_path: join(project, "src/a.ts"), content: "export {};\n" } },
    };
    const hooks = Object.entries({ gatelatch: [process.execPath, CLI, "hook", "claude", "--policy", policy], other });
    const contenders = [
      { name: "node -e 0", line: [process.execPath, "-e", "0"], input: "" },
      ...hooks
        .filter(([, line]) => line.length > 0)
        .flatMap(([name, line]) =>
          Object.entries(calls).map(([kind, call]) => ({
            name: `${name}, ${kind} call`,
            line,
            input: JSON.stringify({ session_id: "bench", cwd: project, hook_event_name: "PreToolUse", ...call }),
          })),
        ),
    ].map((contender) => ({ ...contender, times: [] as number[] }));

    const env = plainEnvironment(folder);
    for (let round = -WARM_UP; round < ROUNDS; round++) {
      for (const { name, line, input, times } of contenders) {
        const [command = "", ...args] = line;
        const start = performance.now();
        const { status, stdout, stderr } = spawnSync(command, args, { input, env, cwd: project });
        if (round >= 0) times.push(performance.now() - start);
        if (status !== 0 || stdout.length > 0) throw new Error(`${name} did not pass: ${stdout}${stderr}`);
      }
    }
    const baseline = median(contenders[0]?.times ?? []);
    return contenders.map(({ name, times }) => ({
      process: name,
      "median ms": ratio(median(times), 1),
      "times node -e 0": ratio(median(times), baseline),
    }));
  });
}
