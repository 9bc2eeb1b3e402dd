import { setTimeout as sleep } from "node:timers/promises";
import { type Context, context, type Span, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { type ExportResult, ExportResultCode, parseTraceParent } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Call } from "../../base/call.ts";
import type { Code } from "../../base/decision.ts";
import { visible } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import type { Admission, AdmitOptions, RunGate } from "../run-gate.ts";
import type { ExportSettings } from "./export-settings.ts";

const LONGEST_FLUSH = 1000;
const LONGEST_NAME = 128;
/** Any other denial is the gate doing its job. */
const FAULTS: readonly Code[] = ["store_unavailable", "policy_invalid"];

/** One admission as a span. It shows names and codes, and never arguments or the messages that quote them. */
export class AdmissionSpan {
  private readonly span: Span;

  constructor(span: Span, { tool, server }: Call) {
    this.span = span;
    if (span.isRecording())
      span.setAttributes({ "gen_ai.tool.name": shown(tool), "gatelatch.server": server && shown(server) });
  }

  /** For the spans of whatever this admission asks in its turn. */
  get traceparent(): string {
    const { traceId, spanId, traceFlags } = this.span.spanContext();
    return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`;
  }

  held(): void {
    this.span.addEvent("gatelatch.held");
  }

  /** A span that is never ended is never sent. */
  end(run: string | undefined, { decision: { verdict, violations, request }, seq }: Admission): void {
    const codes = [...new Set(violations.map(({ code }) => code))];
    this.span.setAttributes({
      "gatelatch.run": run,
      "gatelatch.seq": seq,
      "gatelatch.verdict": verdict,
      "gatelatch.codes": codes.length > 0 ? codes : undefined,
      "gatelatch.request": request,
    });
    const fault = codes.find((code) => FAULTS.includes(code));
    if (fault) this.span.setAttribute("error.type", fault).setStatus({ code: SpanStatusCode.ERROR });
    this.span.end();
  }
}

/** Sends spans in the background. It registers nothing globally, so an application's own set-up is left alone. */
export class Tracer {
  private readonly provider: BasicTracerProvider;
  private readonly exports = new Set<Promise<void>>();
  private isFailing = false;

  constructor({ protocol }: ExportSettings) {
    const exporter = protocol === "http/json" ? new JsonExporter() : new ProtobufExporter();
    this.provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ "service.name": "gatelatch" }))
        .merge(detectResources({ detectors: [envDetector] })),
      spanProcessors: [new BatchSpanProcessor(this.watch(exporter))],
    });
  }

  /** Without a `traceparent`, the parent is the application's active span, if it has one. */
  begin(call: Call, traceparent: string | undefined, side: "server" | "internal"): AdmissionSpan {
    const kind = side === "server" ? SpanKind.SERVER : SpanKind.INTERNAL;
    const span = this.provider.getTracer("gatelatch").startSpan("gatelatch.admit", { kind }, parentOf(traceparent));
    return new AdmissionSpan(span, call);
  }

  /** A gate that differs from this one only in that it traces `admit`. */
  around(gate: RunGate): RunGate {
    const admit = async (call: Call, options: AdmitOptions = {}): Promise<Admission> => {
      const span = this.begin(call, options.traceparent, "internal");
      const onHold: AdmitOptions["onHold"] = (decision) => {
        span.held();
        return options.onHold?.(decision);
      };
      const admission = await gate.admit(call, { ...options, onHold, traceparent: span.traceparent });
      span.end(gate.run, admission);
      return admission;
    };
    return new Proxy(gate, {
      get(_, name: keyof RunGate) {
        const member = name === "admit" ? admit : gate[name];
        return typeof member === "function" ? member.bind(gate) : member;
      },
    });
  }

  /** Nobody waits twice for a collector that is away. */
  async flush(): Promise<void> {
    const sent = Promise.allSettled([this.provider.forceFlush(), ...this.exports]);
    if (this.isFailing) return;
    const isSent = await Promise.race([sent, sleep(LONGEST_FLUSH, false, { ref: false })]);
    if (!isSent) this.fail("it did not answer in time");
  }

  /** The libraries keep their failures to themselves, and a flush does not wait for a batch that is on its way. */
  private watch(exporter: SpanExporter): SpanExporter {
    return {
      export: (spans, done) => {
        const sending = new Promise<ExportResult>((resolve) => exporter.export(spans, resolve)).then((result) => {
          this.exports.delete(sending);
          if (result.code === ExportResultCode.SUCCESS) this.isFailing = false;
          else this.fail(result.error?.message || "it cannot be reached");
          done(result);
        });
        this.exports.add(sending);
      },
      shutdown: () => exporter.shutdown(),
    };
  }

  private fail(why: string): void {
    if (!this.isFailing) console.error(`gatelatch: The collector is not taking spans: ${shown(why)}. Calls go on.`);
    this.isFailing = true;
  }
}

function parentOf(traceparent: string | undefined): Context {
  const remote = traceparent !== undefined && parseTraceParent(traceparent);
  return remote ? trace.setSpanContext(context.active(), { ...remote, isRemote: true }) : context.active();
}

/** Masked first, since a secret that has been cut is no longer recognised. */
function shown(name: string): string {
  return visible(maskText(name).slice(0, LONGEST_NAME));
}
