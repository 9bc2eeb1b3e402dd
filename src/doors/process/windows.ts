import { type ChildProcess, execFile } from "node:child_process";
import { win32 } from "node:path";
import type { Members } from "./members.ts";

export function windowsMembers(child: ChildProcess): Members {
  // Until the child's exit is reported, Node holds a handle that keeps its pid from being reused.
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  // By its full path, because Windows would look in the working folder first.
  const taskkill = win32.join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");

  return {
    anyAlive: async () => isRunning(),
    // Windows has no gentle signal for console programs, so both signals force.
    async signal() {
      if (!isRunning()) return;
      const args = ["/PID", String(child.pid), "/T", "/F"];
      const failure = await new Promise((resolve) => execFile(taskkill, args, { windowsHide: true }, resolve));
      if (failure) child.kill();
    },
    release: async () => {},
  };
}
