import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { timeCommand } from "../support/command.ts";
import { gateIn } from "../support/library.ts";
import { GATELATCH, inTurns, ratio, script, timed } from "../support/measure.ts";
import { issueToken, signIn, startSidecar } from "../support/sidecar.ts";
import type { Call } from "../support/workloads.ts";
import type { Door, Trial } from "./door.ts";

// The doors that are a process each time, so their start-up counts.

const READER = script("bare-reader");

export const hook: Door = {
  baseline: "node -e 0",
  fits: ({ workload }) => workload.needs !== "listing",
  open: async (folder) => ({
    compare({ workload, calls, outcome }) {
      const isPost = workload.needs === "results";
      const fire = ({ tool, args }: Call, exitCode: number) => {
        const input = JSON.stringify({
          session_id: "bench",
          cwd: folder,
          hook_event_name: isPost ? "PostToolUse" : "PreToolUse",
          tool_name: tool === "run" ? "Bash" : `mcp__bench__${tool}`,
          tool_input: args,
          tool_response: isPost ? args : undefined,
        });
        const words = [...GATELATCH, "hook", "claude", "--policy", "gatelatch.yaml", ...(isPost ? ["--post"] : [])];
        return timeCommand(words, folder, { input, exitCode }).ms;
      };
      for (const call of workload.earlier ?? []) fire(call, 0);
      const queue = calls.values();
      return inTurns(
        3,
        async () => fire(queue.next().value as Call, outcome === "denied" ? 2 : 0),
        async () => timeCommand([process.execPath, "-e", "0"], folder).ms,
      );
    },
  }),
};

export const check: Door = {
  baseline: "a script that parses and prints the same calls",
  fits: ({ workload }) => workload.needs === undefined,
  open: async (folder) => ({
    async compare({ calls, outcome }) {
      writeFileSync(
        join(folder, "calls.jsonl"),
        calls.map((call) => JSON.stringify({ ...call, cwd: folder })).join("\n"),
      );
      const own = timeCommand([...GATELATCH, "check", "calls.jsonl"], folder, {
        exitCode: outcome === "denied" ? 1 : 0,
      });
      return ratio(own.ms, timeCommand([...READER, "calls.jsonl"], folder).ms);
    },
  }),
};

/** A door onto a ledger that holds just the row's calls. */
function ofRecords(time: (folder: string) => Promise<number>, readsPolicy = false): Door {
  return {
    baseline: "a script that reads, parses and prints the same records",
    fits: ({ workload, isPolicyFull }) => !workload.needs && (readsPolicy || !isPolicyFull),
    open: async (parent) => ({
      async compare({ calls, policy }: Trial) {
        const folder = join(parent, "recorded");
        mkdirSync(folder);
        writeFileSync(join(folder, "gatelatch.yaml"), policy);
        const gate = await gateIn(folder);
        await Promise.all(calls.map((call) => gate.admit(call)));
        await gate.close();
        const result = ratio(await time(folder), timeCommand([...READER, "state/ledger.db"], folder).ms);
        rmSync(folder, { recursive: true });
        return result;
      },
    }),
  };
}

const command = (line: string) => async (folder: string) => timeCommand([...GATELATCH, ...line.split(" ")], folder).ms;

export const log = ofRecords(command("log"));
export const verify = ofRecords(command("verify"));
export const replay = ofRecords(command("replay --policy gatelatch.yaml"), true);

/** The first visit to the records, which starts the process that reads them. */
export const firstVisit = ofRecords(async (folder) => {
  const token = await issueToken(folder);
  const server = await startSidecar(folder);
  try {
    const { query } = await signIn(server, token);
    return await timed(() => query({}));
  } finally {
    await server.stop();
  }
});
