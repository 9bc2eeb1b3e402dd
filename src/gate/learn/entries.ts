// Recorded text as entries of a policy. Entries have no escapes, so text that would be read as a pattern has none.

import type { Call } from "../../base/call.ts";
import { visible } from "../../base/text.ts";
import type { Destination } from "../../engine/network/destination.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { pathEntryProblem } from "../../policy/paths.ts";
import { gapIn, STAND_IN } from "../history/past-call.ts";

const DEFAULT_PORTS = [80, 443];

/** Whether text is whole, can be seen, and holds no secret. */
export function isWritable(text: string): boolean {
  return visible(text) === text && !gapIn(text) && !text.includes(STAND_IN) && maskText(text) === text;
}

/** The key of `tools` that names this tool and no other. */
export function toolKey({ server, tool }: Pick<Call, "server" | "tool">): string | undefined {
  const isName = (name: string) => isWritable(name) && !/^$|[*,|?^$[\]{}]|^[ /]|[ /]$| \/|\/ |^<<$/.test(name);
  if (!isName(tool)) return undefined;
  if (server === undefined) return tool.includes("/") ? `*/${tool}` : tool;
  return isName(server) && !server.includes("/") ? `${server}/${tool}` : undefined;
}

/** Whether an absolute path, as an entry of `paths`, names that place and no other. */
export function isPathEntry(path: string): boolean {
  return isWritable(path) && !/[*?{}\\]/.test(path) && pathEntryProblem("write", path) === undefined;
}

/** The host, and its port unless that is the web's. */
export function hostEntry({ host, port }: Destination): string | undefined {
  if (!host || !isWritable(host.name)) return undefined;
  return port === undefined || DEFAULT_PORTS.includes(port) ? host.name : `${host.name}:${port}`;
}
