import { writeFileSync } from "node:fs";
import { styleText } from "node:util";
import type { Verdict, Violation } from "../base/decision.ts";
import { formatDuration } from "../base/duration.ts";
import { GatelatchError, messageOf } from "../base/errors.ts";
import { writeJson } from "../base/json/write.ts";
import { visible, visibleJson } from "../base/text.ts";
import { ledgerTime } from "./ledger-time.ts";

// Whatever an agent or a server wrote passes through `visible` or `jsonLine` before it is printed.

export function print(...lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

/** Prints a long run of lines no faster than they are read. False once the reader has gone. */
export function printPaced(lines: string[]): Promise<boolean> {
  const text = lines.length > 0 ? `${lines.join("\n")}\n` : "";
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

export function jsonLine(value: unknown): string {
  return visibleJson(writeJson(value));
}

export function visibleLines(text: string): string {
  return text.split("\n").map(visible).join("\n");
}

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function paintVerdict(verdict: Verdict): string {
  return paint(({ allow: "green", ask: "yellow", deny: "red" } as const)[verdict], verdict.padEnd(5));
}

export function toolLabel({ server, tool }: { server?: string | undefined; tool: string }): string {
  return visible(server ? `${server}/${tool}` : tool);
}

export function violationLine({ code, field, message, rule }: Violation): string {
  return `${code} at ${visible(field)}: ${visible(message)} ${paint("dim", `[${visible(rule)}]`)}`;
}

export function timeLeft(until: string): string {
  return formatDuration(Date.parse(until) - ledgerTime());
}

/** Creates a private file, and never replaces one. */
export function writeNewFile(path: string, text: string, mode = 0o600): void {
  try {
    writeFileSync(path, text, { flag: "wx", mode });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EEXIST")
      throw new GatelatchError("refused", `${path} exists. Choose another name, or remove it first.`);
    const problem = code === "ENOENT" ? "its folder does not exist. Make that first." : messageOf(error);
    throw new GatelatchError("refused", `Cannot write ${path}: ${problem}`);
  }
}

/** Prints the text, or writes it to the new file that `--out` names. */
export function deliver(text: string, out: string | undefined): void {
  if (out !== undefined) writeNewFile(out, `${text}\n`);
  print(out === undefined ? text : `Wrote ${visible(out)}.`);
}
