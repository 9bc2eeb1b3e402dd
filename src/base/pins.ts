import type { JsonObject } from "./json/value.ts";

// Pins as an operator sees them. Times are in ISO form, and every text but `id` and `digest` is a server's own.

export type PinState = "pinned" | "late" | "changed";

export interface ServerPins {
  id: string;
  server?: string | undefined;
  /** The run that first saw it, and that run's policy and projects. */
  run: string;
  policy?: string | undefined;
  projects?: string[] | undefined;
  pinnedAt: string;
  tools: { tool: string; state: PinState; digest: string }[];
}

/** A definition that waits for the operator. */
export interface PinChange {
  /** The id of the server's pins. */
  id: string;
  server?: string | undefined;
  run: string;
  tool: string;
  state: "late" | "changed";
  /** Of `after`. To accept the change is to give this back. */
  digest: string;
  seenAt: string;
  /** Absent for a tool of which no version has been accepted. Secrets are masked in both. */
  before?: JsonObject | undefined;
  after: JsonObject;
  /** The server has since gone back to the pinned definition. */
  reverted?: true | undefined;
  /** `after` was too large to keep whole, and so cannot be accepted. */
  cut?: true | undefined;
}

export interface Acceptance {
  /** The id of the server's pins. */
  server: string;
  tool: string;
  digest: string;
}
