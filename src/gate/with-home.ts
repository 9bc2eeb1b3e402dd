import { homedir } from "node:os";

/** Expands a leading `~/`, as a shell would have. */
export function withHome(text: string): string {
  return text.replace(/^~(?=[/\\])/, homedir);
}
