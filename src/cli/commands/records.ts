import { isJsonObject, type Json } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import { plural, visible, visibleJson } from "../../base/text.ts";
import type { LedgerRecord } from "../../gate/log.ts";
import type { LogFilter } from "../../gate/operator.ts";
import { dated, dateOf, type Moment, type Undated } from "../ledger-time.ts";
import { operate } from "../operate.ts";
import { deliver, jsonLine, paint, paintVerdict, print, printPaced, toolLabel, violationLine } from "../output.ts";

const SHOWN_OF_ARGUMENTS = 160;

export async function log({
  json,
  follow,
  ...filter
}: Undated<LogFilter> & { json?: boolean; follow?: boolean }): Promise<void> {
  const withoutLedger = follow ? "wait" : () => {};
  await operate(
    async (operator) => {
      for await (const page of operator.log(dated(filter), follow ? new AbortController().signal : undefined)) {
        if (!(await printPaced(page.map((entry) => (json ? visibleJson(entry.json) : describeRecord(entry.record))))))
          return;
      }
    },
    filter.run === undefined ? withoutLedger : undefined,
  );
}

function describeRecord(record: LedgerRecord): string {
  const { at, run = "(gate)", chain: _chain, seq, hash: _hash, ...content } = record;
  const start = `${paint("dim", at)}  ${visible(run)} #${seq}  `;
  if (content.kind === "outcome") {
    const outcomes = Object.entries(content.outcomes).map(([outcome, calls]) => `${outcome} #${calls.join(" #")}`);
    return `${start}outcome  ${outcomes.join(", ")}`;
  }
  if (content.kind !== "decision") {
    const { kind, fingerprint: _fingerprint, upstream: _upstream, texts: _texts, ...details } = content;
    return `${start}${paint("bold", kind)}  ${Object.entries(details)
      .map(([key, value]) => visible(`${key} ${describeDetail(key, value)}`))
      .join(", ")}`;
  }
  const { verdict, violations, request, approvedBy, observed } = content;
  const args = writeJson(content.args);
  const notes = [
    request && `request ${request}`,
    approvedBy && `approved by ${visible(approvedBy)}`,
    observed && `would ${observed}`,
  ].filter(Boolean);
  const shown = visible(args.length > SHOWN_OF_ARGUMENTS ? `${args.slice(0, SHOWN_OF_ARGUMENTS)}… (see --json)` : args);
  return [
    `${start}${paintVerdict(verdict)}  ${toolLabel(content)} ${shown}${notes.length > 0 ? `  (${notes.join(", ")})` : ""}`,
    ...violations.map((violation) => `    ${violationLine(violation)}`),
  ].join("\n");
}

function describeDetail(key: string, value: Json | undefined): string {
  // A record of pins holds each tool's digest, and those would bury the names.
  if (key === "tools" && isJsonObject(value)) return writeJson(Object.keys(value));
  return typeof value === "object" ? writeJson(value) : `${value}`;
}

export async function incident(run: string, { out, json }: { out?: string; json?: boolean }): Promise<void> {
  const report = await operate((operator) => operator.incident(run));
  // One part, run or record to a line: still JSON, and readable without a tool.
  const part = (value: unknown) =>
    Array.isArray(value) && value.length > 0 ? `[\n    ${value.map(jsonLine).join(",\n    ")}\n  ]` : jsonLine(value);
  const parts = () => Object.entries(report).map(([name, value]) => `  "${name}": ${part(value)}`);
  deliver(json ? jsonLine(report) : `{\n${parts().join(",\n")}\n}`, out);
}

export async function prune(options: { before: Moment }): Promise<void> {
  await operate(
    async (operator) => {
      const before = dateOf(options.before);
      print(`Removed ${plural(await operator.prune(before), "record")} from before ${before.toISOString()}.`);
    },
    () => {},
  );
}
