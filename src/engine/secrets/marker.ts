// The marker that stands in for a secret.
import type { Secret } from "./secret.ts";

/** The text with a marker in place of each secret. */
export function withMarkers(text: string, secrets: readonly Secret[]): string {
  let masked = "";
  let at = 0;
  for (const { start, end, detector } of secrets) {
    masked += `${text.slice(at, start)}[gatelatch:masked ${detector}]`;
    at = end;
  }
  return masked + text.slice(at);
}
