import { visible, visibleJson } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";

export type Level = "info" | "warn" | "error";

/** Tells of what happens to the process itself, a line at a time. What agents do is in the ledger. */
export type Logger = (level: Level, event: string, message: string) => void;

export const jsonLogger: Logger = (level, event, message) => {
  const line = JSON.stringify({ time: new Date().toISOString(), level, event, message: maskText(message) });
  process.stderr.write(`${visibleJson(line)}\n`);
};

export const textLogger: Logger = (_level, _event, message) => {
  process.stderr.write(`gatelatch: ${visible(maskText(message))}\n`);
};
