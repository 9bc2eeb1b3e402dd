import { messageOf } from "../../base/errors.ts";
import type { RunGate } from "../run-gate.ts";
import { exportSettings } from "./export-settings.ts";
import type { Tracer } from "./tracer.ts";

let opening: Promise<Tracer | undefined> | undefined;

/** This process's tracer, if the `OTEL_*` variables ask for one. Until they do, none of OpenTelemetry is loaded. */
export function openTracer(): Promise<Tracer | undefined> {
  opening ??= load().catch((error) => void console.error(`gatelatch: No spans will be sent. ${messageOf(error)}`));
  return opening;
}

async function load(): Promise<Tracer | undefined> {
  const settings = exportSettings(process.env);
  if (!settings) return undefined;
  const { Tracer } = await import("./tracer.ts");
  return new Tracer(settings);
}

/** The gate with a span around each admission, or the very same gate if tracing is off. */
export async function traced(gate: RunGate): Promise<RunGate> {
  return (await openTracer())?.around(gate) ?? gate;
}

/** Sends the spans that are waiting. It never fails, and waits a second at most. */
export async function flushSpans(): Promise<void> {
  await (await opening)?.flush();
}
