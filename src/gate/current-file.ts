import { isUtf8 } from "node:buffer";
import { constants, type Stats } from "node:fs";
import { lstat, open, realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { leavesOf } from "../base/json/leaves.ts";
import { inspect } from "../engine/inspect.ts";
import { maskText } from "../engine/secrets/mask.ts";
import { describeRequest } from "../ledger/overview.ts";
import { lineageOf, policiesOf } from "../ledger/standing.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import { gatherDisk } from "./disk.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import { waitingRequest } from "./inbox.ts";

const MAX_BYTES = 512 << 10;

type CurrentFile = { state: "text"; text: string } | { state: "absent" } | { state: "withheld"; why: string };

const withheld = (why: string): CurrentFile => ({ state: "withheld", why });

/** The one file that a waiting call would write, masked, if its run could read that file right now. */
export async function currentFile(keeper: Gatekeeper, id: string): Promise<CurrentFile> {
  const { request, policies } = await keeper.ledger.read((view, now) => {
    const request = waitingRequest(view, id, now);
    const policies = policiesOf(lineageOf(view, request.run));
    return { request: describeRequest(view, request, now), policies };
  });
  const [written, ...others] = request.paths?.filter(({ write }) => write) ?? [];
  const path = written?.real[0];
  if (path === undefined || others.length > 0) return withheld("the gate cannot tell which file is meant");
  if (request.callersDisk) return withheld("it is on the agent's side of the sidecar");
  // What a secret replaces is most likely one too, of a form that only the policy can tell.
  if (leavesOf(request.args, "args").some(([, value]) => /^\[gatelatch:masked[^\]]*\]$/.test(String(value))))
    return withheld("it may hold a secret");
  try {
    const stats = await lstat(path);
    if (!(await mayRead(keeper, policies, path))) return withheld("the policy protects it");
    return await readPlainFile(path, stats);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    return code === "ENOENT" ? { state: "absent" } : withheld(`it cannot be read (${code})`);
  }
}

async function mayRead(keeper: Gatekeeper, policies: PolicyOrigin[], path: string): Promise<boolean> {
  for (const origin of policies) {
    const loaded = await keeper.policy(origin).current();
    if (loaded.error) return false;
    const inspection = inspect(loaded.policy, { tool: "resources/read", args: { path }, builtIn: true });
    const { disk } = inspection.needs;
    if (!disk || inspection.judge({ disk: gatherDisk(disk, { stateFolder: keeper.home }) }).findings.length > 0)
      return false;
  }
  return true;
}

async function readPlainFile(path: string, judged: Stats): Promise<CurrentFile> {
  if (!judged.isFile() || judged.nlink > 1) return withheld("it is not a plain file with one name");
  if (judged.size > MAX_BYTES) return withheld(`it is over ${MAX_BYTES >> 10} KiB`);
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { dev, ino } = await file.stat();
    if (
      dev !== judged.dev ||
      ino !== judged.ino ||
      (await realpath(path)).toLowerCase() !== resolve(path).toLowerCase()
    )
      return withheld("its path has changed since the call was judged");
    const { buffer, bytesRead } = await file.read(Buffer.alloc(judged.size), 0, judged.size, 0);
    const bytes = buffer.subarray(0, bytesRead);
    if (!isUtf8(bytes) || bytes.includes(0)) return withheld("it is not text");
    return { state: "text", text: maskText(bytes.toString()) };
  } finally {
    await file.close();
  }
}
