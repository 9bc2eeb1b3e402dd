import { readFileSync, readlinkSync, statSync } from "node:fs";
import { userFiles } from "../base/host-files.ts";
import { thisMachine } from "./installation.ts";

/**
 * The same text in two processes only if both would find the same facts on the disk: one running kernel, one set of
 * mounts, one root, one user and home, one installation, and the hosts' settings in the same places.
 * Only Linux can say all that.
 */
export function viewpoint(): string | undefined {
  if (process.platform !== "linux") return undefined;
  try {
    const machine = thisMachine();
    const root = statSync("/");
    return JSON.stringify([
      readFileSync("/proc/sys/kernel/random/boot_id", "utf8"),
      [readlinkSync("/proc/self/ns/mnt"), readlinkSync("/proc/self/ns/user"), root.dev, root.ino],
      [process.geteuid?.(), process.getegid?.(), process.getgroups?.(), machine.home],
      [import.meta.dirname, process.execPath],
      userFiles(machine).map(({ path }) => path),
    ]);
  } catch {
    return undefined;
  }
}
