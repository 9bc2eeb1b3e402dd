import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Call } from "../../base/call.ts";
import { isJsonObject, type Json } from "../../base/json/value.ts";
import { realFolder } from "../../gate/project.ts";

/**
 * The folders that a client has offered in answer to `roots/list`. A server may start relative paths there from then
 * on, whatever `paths.base` says: the official filesystem server does.
 */
export class ClientRoots {
  private readonly followed: boolean;
  private first: string | undefined;
  private all: string[] | undefined;

  /** `followed` is the operator's word that the server starts at the first root. Without it, any of them may be the one. */
  constructor(followed: boolean) {
    this.followed = followed;
  }

  /** Takes any answer of the client's, and says whether it held roots. */
  note(answer: Json | undefined): boolean {
    if (!isJsonObject(answer) || !Array.isArray(answer.roots)) return false;
    const folders = answer.roots.flatMap(folderOf);
    // A server keeps its earlier folders when it can use none of the new ones.
    if (this.followed) this.first = folders[0] ?? this.first;
    else if (folders.length > 0) this.all = [...new Set([...(this.all ?? []), ...folders])];
    return true;
  }

  applyTo(call: Call): void {
    call.cwd = this.first;
    call.roots = this.all;
  }
}

/** Nothing for a root that is not a folder here, which a server skips too. */
function folderOf(root: Json): string[] {
  if (!isJsonObject(root) || typeof root.uri !== "string") return [];
  try {
    // Some hosts send a plain path, which servers accept.
    const path = root.uri.startsWith("file:") ? fileURLToPath(root.uri) : root.uri;
    return statSync(path).isDirectory() ? [realFolder(path)] : [];
  } catch {
    return [];
  }
}
