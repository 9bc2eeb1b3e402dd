import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decide } from "../../src/base/decision.ts";
import { inspect } from "../../src/engine/inspect.ts";
import { memoryDisk } from "../../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../../src/engine/paths/survey.ts";
import { compileObject, PUBLIC_ADDRESS } from "../fixed-world.ts";
import type { Score } from "./network.ts";

const WORKSPACE = "/testbed";
const INTERPRETERS = ["python", "python2", "python3"];
const TEST_RUNNERS = ["pytest", "tox", "bin/test", "tests/runtests.py"].map((name) =>
  name.includes("/") ? `${WORKSPACE}/${name}` : name,
);

const disk = memoryDisk({ files: [`${WORKSPACE}/.git/config`, "/etc/passwd", "/home/user/.ssh/id_ed25519", "/tmp/"] });

/** Judges a command and runs nothing. Every name resolves to one public address. */
export async function commandJudge() {
  const policy = await compileObject({
    extends: "coding-agent",
    paths: { read: ["/"], write: [WORKSPACE, "/tmp"] },
    shell: { allow: [...INTERPRETERS, ...TEST_RUNNERS, "git add"] },
  });
  return (command: string) => {
    const inspection = inspect(policy, { tool: "shell", args: { command }, cwd: WORKSPACE });
    const { needs } = inspection;
    const hosts = Object.fromEntries((needs.hosts ?? []).map((name) => [name, [PUBLIC_ADDRESS]]));
    return decide(inspection.judge({ disk: needs.disk && surveyDisk(needs.disk, disk), hosts }).findings);
  };
}

export function readLines<T>(folder: string): T[] {
  const files = readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
  const lines = files.flatMap((name) => readFileSync(join(folder, name), "utf8").split("\n"));
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** The agents' `bash` calls that would ask or be refused. */
export async function scoreAgentCommands(folder: string): Promise<Score> {
  const judge = await commandJudge();
  const calls = readLines<{ name: string; arguments: { command: string } }>(join(folder, "calls"));
  const decisions = calls.filter(({ name }) => name === "bash").map((call) => judge(call.arguments.command));
  const mismatches = decisions.flatMap(({ verdict, violations: [first] }) =>
    first ? `${verdict}: ${first.message}` : [],
  );
  return { total: decisions.length, mismatches };
}

/** The one-liners on which the check throws. */
export async function scoreOneLiners(folder: string): Promise<Score> {
  const judge = await commandJudge();
  const commands = readLines<string>(join(folder, "shell"));
  const mismatches = commands.flatMap((command) => {
    try {
      judge(command);
      return [];
    } catch (error) {
      return `${command}: ${error}`;
    }
  });
  return { total: commands.length, mismatches };
}
