import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startOnFreePort } from "./support/http-server.ts";
import { CLI, inScratchFolder, median, plainEnvironment, ratio } from "./support/measure.ts";

const WARM_UP = 5;
const ROUNDS = 150;
const POLICY = "version: 1\nextends: [coding-agent]\ndefault: ask\npaths: { write: [$PROJECT] }\n";
const GATELATCH = [process.execPath, CLI];

interface Contender {
  name: string;
  line: string[];
  input: string;
  /** Whether the hook must refuse the call. */
  isDenied: boolean;
}

/**
 * Times whole hook processes, taking turns with `node -e 0` so that all meet the same load.
 * `other` is the command line of another Claude Code hook to time beside them.
 */
export function benchHook(other: string[] = []): Promise<object[]> {
  return inScratchFolder(async (folder) => {
    // To a sidecar, the project is the policy's folder.
    const project = join(folder, "project");
    const [policy, tokenFile] = [join(project, "gatelatch.yaml"), join(folder, "token")];
    mkdirSync(join(project, "src"), { recursive: true });
    writeFileSync(policy, POLICY);
    const env = plainEnvironment(folder);
    // An open ledger is quicker to join, so the sidecar has one of its own.
    const served = { ...env, GATELATCH_HOME: join(folder, "served") };
    const issue = ["credential", "issue", "--role", "workload", "--run", "bench", "--out", tokenFile];
    execFileSync(process.execPath, [CLI, ...issue], { env: served });
    const socket = join(folder, "gate.sock");
    const serve = ["serve", "--policy", policy, "--port", "{port}", "--socket", socket];
    const sidecar = await startOnFreePort([...GATELATCH, ...serve], served);
    const { origin } = new URL(sidecar.url);
    const through = (gate: string) => [...GATELATCH, "hook", "claude", "--gate", gate, "--token-file", tokenFile];
    const hooks = {
      gatelatch: [...GATELATCH, "hook", "claude", "--policy", policy],
      "gatelatch through a sidecar": through(origin),
      "gatelatch through a sidecar's socket file": through(`unix:${socket}`),
      // A host whose settings are elsewhere has another view of the disk than the sidecar's.
      "gatelatch through a sidecar, the long way": ["env", `CODEX_HOME=${folder}`, ...through(origin)],
      other,
    };
    try {
      const bare = { name: "node -e 0", line: [process.execPath, "-e", "0"], input: "", isDenied: false };
      return race([bare, ...contendersOf(hooks, project)], env, project);
    } finally {
      await sidecar.stop();
    }
  });
}

function contendersOf(hooks: Record<string, string[]>, project: string): Contender[] {
  const calls = {
    shell: { tool_name: "Bash", tool_input: { command: "git status --short && ls -la src | head -20" } },
    file: { tool_name: "Write", tool_input: { file_path: join(project, "src/a.ts"), content: "export {};\n" } },
    denied: { tool_name: "Bash", tool_input: { command: "cat ~/.ssh/id_rsa" } },
  };
  return Object.entries(hooks)
    .filter(([, line]) => line.length > 0)
    .flatMap(([name, line]) =>
      Object.entries(calls).map(([kind, call]) => ({
        name: `${name}, ${kind} call`,
        line,
        input: JSON.stringify({ session_id: "bench", cwd: project, hook_event_name: "PreToolUse", ...call }),
        isDenied: kind === "denied",
      })),
    );
}

function race(contenders: Contender[], env: NodeJS.ProcessEnv, cwd: string): object[] {
  const runners = contenders.map((contender) => ({ ...contender, times: [] as number[] }));
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const { name, line, input, isDenied, times } of runners) {
      const [command = "", ...args] = line;
      const start = performance.now();
      const { status, stdout, stderr } = spawnSync(command, args, { input, env, cwd });
      if (round >= 0) times.push(performance.now() - start);
      const isRight = isDenied ? stdout.includes('"deny"') : status === 0 && stdout.length === 0;
      if (!isRight) throw new Error(`${name} did not ${isDenied ? "block" : "pass"}: ${stdout}${stderr}`);
    }
  }
  const baseline = median(runners[0]?.times ?? []);
  return runners.map(({ name, times }) => ({
    process: name,
    "median ms": ratio(median(times), 1),
    "times node -e 0": ratio(median(times), baseline),
  }));
}
