import type { Violation } from "../../base/decision.ts";
import { gistOf } from "../../base/json/leaves.ts";
import { plural, visible } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import type { Entry } from "../../ledger/entry.ts";
import type { Request, Waiting } from "../../ledger/tables.ts";

const LONGEST = { name: 80, sentence: 200 };
const MOST_REASONS = 3;
const LISTED_IN_WORDS = 5;

/** News of one request, or of a batch of which only the first few are listed. */
export interface Notice {
  count: number;
  requests: Waiting[];
}

/** A way to reach a person. */
export interface Channel {
  /** Completes "Could not notify …". */
  name: string;
  /** The same in every process that would reach the same place. */
  identity: string;
  send(notice: Notice, signal: AbortSignal): Promise<void>;
}

function brief(text: string, longest: number): string {
  const shown = visible(maskText(text));
  return shown.length > longest ? `${shown.slice(0, longest).toWellFormed()}…` : shown;
}

/** Drawn from what a record shows, so it is masked already. It has no fingerprint, link or command that approves. */
export function summarise(run: string, request: Request, { args }: Entry["shown"]): Waiting {
  const reasonOf = ({ code, field, message }: Omit<Violation, "rule">) => ({
    code,
    field: brief(field, LONGEST.name),
    message: brief(message, LONGEST.sentence),
  });
  return {
    id: request.id,
    run,
    tool: brief(request.tool, LONGEST.name),
    server: request.server && brief(request.server, LONGEST.name),
    summary: brief(gistOf(args, request.asks), LONGEST.sentence),
    reasons: request.asks.slice(0, MOST_REASONS).map(reasonOf),
    createdAt: new Date(request.createdAt).toISOString(),
    expiresAt: new Date(request.expiresAt).toISOString(),
  };
}

export const ADVICE = "Answer in `gatelatch watch` or the console.";

/** It holds nothing that an agent wrote. */
export function titleOf({ count }: Notice): string {
  return `Gatelatch: ${count === 1 ? "a call needs" : `${plural(count, "more call")} need`} approval`;
}

export function detailsOf({ count, requests }: Notice): string {
  const heading = ({ id, run, server, tool }: Waiting) => `${server ? `${server}/` : ""}${tool} in run ${run} (${id})`;
  const [only] = requests;
  if (only && count === 1) return [heading(only), only.summary, only.reasons[0]?.message].filter(Boolean).join("\n");
  const lines = requests.slice(0, LISTED_IN_WORDS).map(heading);
  return [...lines, ...(count > lines.length ? [`and ${count - lines.length} more`] : [])].join("\n");
}

/** For readers of HTML-like markup, which also make links and mentions of plain text unless a zero-width space splits it. */
export function inert(text: string): string {
  return text
    .replace(/[@#:](?=\S)|\.(?=\p{L})/gu, "$&\u200b")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}

/** What a webhook or a command gets: a Standard Webhooks event that is also a Slack message. */
export function payloadOf(notice: Notice): string {
  const fenced = ["```", inert(detailsOf(notice)).replaceAll("`", "'"), "```"];
  return JSON.stringify({
    type: "request.opened",
    timestamp: notice.requests[0]?.createdAt,
    text: [titleOf(notice), ...fenced, ADVICE].join("\n"),
    unfurl_links: false,
    unfurl_media: false,
    data: notice,
  });
}
