import { resolve } from "node:path";
import type { Call } from "../../base/call.ts";
import { isJsonObject } from "../../base/json/value.ts";
import { CallError, toCall } from "../../base/to-call.ts";
import { SnapshotError, snapshot } from "./snapshot.ts";
import type { CallSettings, ToolCall } from "./types.ts";

/** What a gate's calls have unless they say otherwise. `cwd` is absolute. */
export type CallDefaults = Pick<CallSettings, "server" | "cwd">;

/** The call as it stands now, in the form that `admit` and `check` are given it. Throws if it is not one. */
export function readCall(given: ToolCall, defaults: CallDefaults): Call {
  const call = toCall(snapshot(given, "call").json);
  return { ...call, server: call.server ?? defaults.server, cwd: folderOf(call.cwd, defaults) };
}

/** The call of a guarded function, and the frozen arguments that its body will get. Throws if it is not one. */
export function freezeCall<Args>(
  tool: string,
  given: Args | undefined,
  { server, cwd, context }: CallSettings,
  defaults: CallDefaults,
): { call: Call; args: Args } {
  const { value, json } = snapshot(given === undefined ? {} : given, "args");
  if (!isJsonObject(json)) throw new CallError("its arguments are not one object, such as `{ amount: 5 }`");
  if (!isAbsentOrText(server) || !isAbsentOrText(cwd)) throw new CallError("`server` or `cwd` is empty or is not text");
  const call = {
    tool,
    args: json,
    server: server ?? defaults.server,
    cwd: folderOf(cwd, defaults),
    context: context === undefined ? undefined : snapshot(context, "context").json,
  };
  return { call, args: value as Args };
}

/** What to tell the caller when one of the two functions above has thrown. */
export function problemOf(error: unknown): string {
  if (error instanceof SnapshotError) return error.message;
  return error instanceof CallError ? `This is not a call: ${error.message}.` : "The call could not be read.";
}

export function isAbsentOrText(value: unknown): value is string | undefined {
  return value === undefined || (typeof value === "string" && value !== "");
}

/** Where a call's relative paths start now. */
export function folderOf(cwd: string | undefined, defaults: CallDefaults): string | undefined {
  try {
    return cwd === undefined ? (defaults.cwd ?? process.cwd()) : resolve(defaults.cwd ?? "", cwd);
  } catch {
    // The working folder has been deleted, which is no reason to refuse calls that hold no relative path.
    return undefined;
  }
}
