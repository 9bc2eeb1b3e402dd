import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../../base/json/value.ts";
import { stateFolder } from "../../gate/home.ts";
import { attempt } from "../../gate/process.ts";

// Copilot CLI gives each sub-agent a session of its own, and names only its parent. So one that starts another leaves
// a note in the state folder, of the conversation that it belongs to.

const SPAWNS = /^(?:task|agent)$/i;
const KEPT = 30 * 86_400_000;

/** The id of the conversation in which a sub-agent works, however deep. */
export function conversationBehind(own: string, parent: string, payload: JsonObject): string {
  const folder = join(stateFolder(), "agents");
  const noteOf = (agent: string) => join(folder, hash("sha256", agent).slice(0, 32));
  const conversation = attempt(() => readFileSync(noteOf(parent), "utf8")) || parent;
  if (!SPAWNS.test(String(payload.tool_name ?? payload.toolName))) return conversation;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const note of readdirSync(folder).map((name) => join(folder, name))) {
    attempt(() => Date.now() - statSync(note).mtimeMs > KEPT && rmSync(note));
  }
  // Written once, since an earlier child may be reading it.
  const isNoted = attempt(() => readFileSync(noteOf(own), "utf8")) === conversation;
  if (!isNoted) writeFileSync(noteOf(own), conversation, { mode: 0o600 });
  return conversation;
}
