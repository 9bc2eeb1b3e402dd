import type { EarlierCall } from "../base/conversation.ts";
import { type Arrived, namedConversation, sendersOf } from "./handovers.ts";
import { keepAlive } from "./named-conversations.ts";
import { type Lineage, topOf } from "./standing.ts";
import type { Conversation, Source, Tx, View } from "./tables.ts";

// Which conversation a call belongs to. Every run that has a policy and no parent with one also has a conversation of
// its own, under its id, for calls that come with no name and over no connection.

/** What a door knows of where a call comes from. */
export interface Speaker {
  conversation?: string | undefined;
  connection?: string | undefined;
}

export interface Circle {
  /** The conversations that the call may be from. What it takes in goes to all of them. */
  own: string[];
  /** Others whose past it shares. */
  near: string[];
  /** Set if a hook announced it to this connection. */
  announced?: { connection: string; call: Arrived } | undefined;
}

export const rootOf = (lineage: Lineage) => lineage.findLast(({ policy }) => policy) ?? lineage[0];

export const sessionOf = (lineage: Lineage) => lineage.find(({ session }) => session !== undefined)?.session;

export function circleOf(view: View, lineage: Lineage, speaker: Speaker, arrived: () => Arrived, now: number): Circle {
  const root = rootOf(lineage).id;
  const connection = speaker.connection === undefined ? undefined : view.get("connection", speaker.connection);
  const seat = connection?.top === topOf(lineage).id ? connection : undefined;
  if (speaker.conversation !== undefined) {
    return { own: [namedConversation(lineage, speaker.conversation)], near: seat ? [root, seat.conversation] : [root] };
  }
  if (seat?.latest !== undefined) {
    const call = arrived();
    return { own: sendersOf(seat, seat.latest, call, now), near: [root], announced: { connection: seat.id, call } };
  }
  const session = sessionOf(lineage);
  if (session !== undefined) return { own: [namedConversation(lineage, session)], near: [root] };
  if (!seat) return { own: [root], near: view.get("conversation", topOf(lineage).id)?.beside ?? [] };
  // A parent that has no connection must still hear of what its child took in, after the child has gone.
  const servesRoot = lineage[0].id !== root && view.get("conversation", root)?.isUsed;
  return servesRoot ? { own: [root], near: [seat.conversation] } : { own: [seat.conversation], near: [root] };
}

/** Notes that a named conversation is still going on or, once, that a run's own is in use. */
export function noteCaller(tx: Tx, lineage: Lineage, { conversation, connection }: Speaker, now: number): void {
  const name = conversation ?? sessionOf(lineage);
  if (name !== undefined) keepAlive(tx, namedConversation(lineage, name), now);
  if (name !== undefined || connection !== undefined) return;
  const root = rootOf(lineage).id;
  if (!tx.get("conversation", root)?.isUsed) amend(tx, root, () => ({ isUsed: true }));
}

/** A source without the digests that only the ledger needs. */
export const earlierCallOf = ({ call, witness, ...earlier }: Source): EarlierCall => earlier;

export function amend(tx: Tx, id: string, change: (before: Conversation) => Conversation): void {
  const before = tx.get("conversation", id) ?? {};
  tx.put("conversation", id, { ...before, ...change(before) });
}
