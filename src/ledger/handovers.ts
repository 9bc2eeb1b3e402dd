import type { Handover } from "../base/conversation.ts";
import type { Verdict } from "../base/decision.ts";
import { sha256 } from "./chain.ts";
import { keepAlive } from "./named-conversations.ts";
import { type Lineage, topOf } from "./standing.ts";
import type { Connection, Tx } from "./tables.ts";

// One proxy serves all of a host's conversations, and only the host's hook knows which a call is from. So the hook
// says so before each call, and the proxy judges the call as that conversation's.

const MAX_EXPECTED = 32;
const RECENT = 60_000;

/** By a digest, since a service may name a conversation by its session's token. */
export const namedConversation = (lineage: Lineage, name: string) =>
  `${topOf(lineage).id}/${sha256(name).slice(0, 32)}`;
export const isNamed = (conversation: string) => /^[^:]*\//.test(conversation);

/** Hosts put `_` for whatever a tool's name may not hold. */
const plain = (tool: string) => tool.replace(/[^A-Za-z\d]/g, "_").slice(0, 64);

/** Tells proxies whose call is on its way. */
export function handOver(tx: Tx, lineage: Lineage, tool: string, handover: Handover, now: number): void {
  const conversation = namedConversation(lineage, handover.conversation);
  keepAlive(tx, conversation, now);
  for (const id of handover.to) {
    const connection = tx.get("connection", id);
    if (!connection) continue;
    const coming = { conversation, tool: plain(tool), args: handover.args, at: now };
    const expected = [...(connection.expected ?? []), coming].slice(-MAX_EXPECTED);
    tx.put("connection", id, { ...connection, expected, latest: conversation }, connection.top);
  }
}

export interface Arrived {
  tool: string;
  /** A digest. */
  args: string;
}

function matching({ expected = [] }: Connection, { tool, args }: Arrived) {
  const same = expected.filter((call) => call.args === args && call.tool === plain(tool));
  return same.some(({ held }) => !held) ? same.filter(({ held }) => !held) : same;
}

/** The conversations that a hook has said this call may be from. There are several only if they sent the same call. */
export function sendersOf(connection: Connection, latest: string, call: Arrived, now: number): string[] {
  const senders = matching(connection, call).map(({ conversation }) => conversation);
  if (senders.length > 0) return [...new Set(senders)];
  // The host has changed the arguments on the way, or shows its hook no such calls.
  const alike = connection.expected?.filter(
    ({ tool, at, held }) => !held && tool === plain(call.tool) && now - at < RECENT,
  );
  return [...new Set([latest, ...(alike ?? []).map(({ conversation }) => conversation)])];
}

/** Strikes a call off. One that asks is only put aside, since it will be judged again with no word from the hook. */
export function strikeOff(tx: Tx, id: string, call: Arrived, verdict: Verdict): void {
  const connection = tx.get("connection", id);
  const [first] = connection ? matching(connection, call) : [];
  if (!connection?.expected || !first) return;
  const isSame = ({ conversation, tool, args }: typeof first) =>
    conversation === first.conversation && tool === first.tool && args === first.args;
  const expected = connection.expected.filter((each) => !isSame(each));
  if (verdict === "ask") expected.push({ ...first, held: true });
  tx.put("connection", id, { ...connection, expected }, connection.top);
}
