import { homedir } from "node:os";
import { resolve } from "node:path";

export function withHome(text: string): string {
  return text.replace(/^~(?=[/\\])/, homedir);
}

/** As in `paths`, either slash separates names. */
export function pathFrom(folder: string, text: string): string {
  return resolve(folder, withHome(text.replaceAll("\\", "/")));
}
