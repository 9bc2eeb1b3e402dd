/** W3C Trace Context. A later version may add fields, which are left off. */
const TRACEPARENT = /^[\da-f]{2}(-[\da-f]{32}-[\da-f]{16}-[\da-f]{2})(?:-|$)/;

/**
 * The well-formed `traceparent` in a request's headers or an MCP `_meta`, fit to be sent on as a header.
 * `tracestate` and `baggage` are never read: they are an agent's free text, and could carry a secret to the collector.
 */
export function traceparentIn(carrier: unknown): string | undefined {
  const given = (carrier as { traceparent?: unknown } | null | undefined)?.traceparent;
  const fields = typeof given === "string" && TRACEPARENT.exec(given)?.[1];
  return fields ? `00${fields}` : undefined;
}
