import { badUsage } from "../../base/errors.ts";

const PROTOCOLS = ["http/protobuf", "http/json"] as const;

export interface ExportSettings {
  protocol: (typeof PROTOCOLS)[number];
}

/** Whether spans are wanted, and in which form. OpenTelemetry itself reads the rest of its variables. */
export function exportSettings(env: NodeJS.ProcessEnv): ExportSettings | undefined {
  const read = (name: string) => env[`OTEL_${name}`]?.trim().toLowerCase() || undefined;
  const otlp = (name: string) => read(`EXPORTER_OTLP_TRACES_${name}`) ?? read(`EXPORTER_OTLP_${name}`);
  const endpoint = otlp("ENDPOINT");
  const exporters = read("TRACES_EXPORTER")?.split(/\s*,\s*/);
  if (read("SDK_DISABLED") === "true" || !(exporters ? exporters.includes("otlp") : endpoint)) return undefined;

  // The exporter would pass over an address that it cannot read, and quietly send to its default.
  if (endpoint !== undefined && !(/^https?:\/\//.test(endpoint) && URL.canParse(endpoint))) {
    throw badUsage("The OTLP endpoint is not an http or https URL. Give one such as `http://collector:4318`.");
  }
  const protocol = PROTOCOLS.find((known) => known === (otlp("PROTOCOL") ?? PROTOCOLS[0]));
  if (protocol) return { protocol };
  throw badUsage(
    "Gatelatch speaks OTLP over HTTP only. Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to `http/protobuf`, and name the collector's HTTP port, usually 4318.",
  );
}
