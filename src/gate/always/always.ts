import { diffLines } from "diff";
import type { AlwaysOffer, AlwaysPreview, ChangedLine } from "../../base/always.ts";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { canonicalJson } from "../../base/json/write.ts";
import { plainLines } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { enact, sha256 } from "../../ledger/chain.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { describeRequest } from "../../ledger/overview.ts";
import { moveRequest } from "../../ledger/requests.ts";
import { lineageOf, policiesOf, runById } from "../../ledger/standing.ts";
import { abridgeText } from "../abridge.ts";
import { waitingRequest } from "../inbox.ts";
import { replaceFile } from "../text-file.ts";
import { NoRule, type Plan, planFor, type Waiting } from "./plan.ts";

/** The narrowest change to a policy under which a waiting call passes. It has no effect. */
export async function previewAlways(ledger: Ledger, id: string): Promise<AlwaysPreview> {
  const waiting = await find(ledger, id);
  try {
    return offerOf(waiting, await planFor(waiting));
  } catch (error) {
    if (error instanceof NoRule) return { possible: false, request: id, reasons: error.reasons };
    throw error;
  }
}

/** Makes the change that was previewed with this digest, and closes the request. The call is then judged afresh. */
export async function allowAlways(ledger: Ledger, id: string, digest: string, by: string): Promise<AlwaysOffer> {
  const waiting = await find(ledger, id);
  const plan = await planFor(waiting).catch((error) => {
    throw error instanceof NoRule ? new GatelatchError("refused", error.message) : error;
  });
  const offer = offerOf(waiting, plan);
  if (offer.digest !== digest) {
    throw new GatelatchError("refused", "The policy has changed since the preview, so nothing was added. Look again.");
  }
  const { file, before, after } = plan;
  const added = offer.additions.map(({ section, entry }) => abridgeText(`${section}: ${entry}`));
  // Planning takes a moment, in which someone else may have rejected the call.
  await find(ledger, id);
  replace(file, after, before);
  try {
    await ledger.transact((tx, at) => {
      const request = waitingRequest(tx, id, at);
      const { run, tool, server, fingerprint } = request;
      moveRequest(tx, request, "spent", { at, by });
      enact(tx, runById(tx, run), at, { kind: "always", by, request: id, tool, server, fingerprint, file, added });
    });
  } catch (error) {
    // No rule stays without a record of who added it.
    replace(file, before, after);
    throw error;
  }
  return offer;
}

function find(ledger: Ledger, id: string): Promise<Waiting> {
  return ledger.read((view, now) => {
    const request = waitingRequest(view, id, now);
    return { request, shown: describeRequest(view, request, now), origins: policiesOf(lineageOf(view, request.run)) };
  });
}

function replace(file: string, text: string, expected: string): void {
  try {
    replaceFile(file, text, expected);
  } catch (error) {
    throw new GatelatchError("refused", `Left ${file} alone: ${messageOf(error)}.`);
  }
}

function offerOf({ request }: Waiting, { file, before, after, additions, digests }: Plan): AlwaysOffer {
  const digest = sha256(canonicalJson([request.fingerprint, digests, file, before, after]));
  return { possible: true, request: request.id, file, additions, lines: changedLines(before, after), digest };
}

function changedLines(before: string, after: string): ChangedLine[] {
  const plain = (text: string) => `${plainLines(text)}\n`;
  const next = { added: 1, removed: 1 };
  return diffLines(plain(before), plain(after)).flatMap(({ added, removed, count, value }) => {
    const change = added ? "added" : "removed";
    const first = next[change];
    if (!removed) next.added += count;
    if (!added) next.removed += count;
    const lines = added || removed ? value.split("\n").slice(0, -1) : [];
    return lines.map((text, index) => ({ change, line: first + index, text: maskText(text) }));
  });
}
