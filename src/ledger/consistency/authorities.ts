import { sameJson } from "../../base/json/write.ts";
import { GATE } from "../chain.ts";
import type { Image } from "../image.ts";
import { paced } from "../paced.ts";
import type { ActContent } from "../record.ts";
import { iso } from "../record.ts";
import { type Mismatch, type Noted, type RowCheck, unfounded } from "./check.ts";

/** A row that lets something through. The last record about it must be the one that gave it. */
interface Claim {
  what: string;
  chain: string;
  /** When the row says that it was given. */
  at: number;
  /** Admission finds rows by key and owner, so one that is filed elsewhere would never be used up. */
  isInPlace: boolean;
  isGivenBy(record: Noted): boolean;
  last?: Noted;
}

const holds = (record: Noted, fields: Partial<ActContent>) =>
  Object.entries(fields).every(([name, value]) => record[name as keyof Noted] === value);

/** Finds an approval, grant, continuation or credential that was never given, or has been used up or taken back. */
export class Authorities implements RowCheck {
  private readonly image: Image;
  private readonly claims = new Map<string, Claim[]>();

  constructor(image: Image) {
    this.image = image;
  }

  async gather(): Promise<void> {
    const { image } = this;
    for await (const { key, owner, row } of paced(image.entries("request"))) {
      const { id, run, state, answer, tool, server, fingerprint } = row;
      if (state !== "approved") continue;
      const given = { kind: "approve", by: answer?.by ?? "", tool, server, fingerprint, grant: undefined } as const;
      this.claim(`request ${id}`, {
        what: `approval of request \`${id}\``,
        chain: run,
        at: answer?.at ?? Number.NaN,
        isInPlace: key === id && owner === run,
        isGivenBy: (record) => holds(record, given),
      });
    }
    for await (const { key, owner, row } of paced(image.entries("grant"))) {
      const { id, run, at, by, tool, server, expiresAt, scopes, upstream } = row;
      this.claim(`grant ${id}`, {
        what: `grant \`${id}\``,
        chain: run,
        at,
        isInPlace: key === id && owner === run,
        isGivenBy: (record) =>
          holds(record, { kind: "approve", by, tool, server, until: iso(expiresAt) }) &&
          // Older records do not say what a grant covers.
          (!("scopes" in record) || (sameJson(record.scopes, scopes) && record.upstream === upstream)),
      });
    }
    for await (const { key, owner, row } of paced(image.entries("continuation"))) {
      const { id, run, seq, used } = row;
      if (used) continue;
      this.claim(`leg ${run}/${seq}`, {
        what: `pass for a retry of call ${seq}`,
        chain: run,
        at: seq <= (image.get("anchor", run)?.seq ?? 0) ? Number.NEGATIVE_INFINITY : Number.NaN,
        isInPlace: key === id && owner === run,
        isGivenBy: (record) => record.seq === seq,
      });
    }
    for await (const { key, row } of paced(image.entries("credential"))) {
      const { id, role, run, issued, expiresAt, revoked } = row;
      if (revoked) continue;
      this.claim(`credential ${id}`, {
        what: `credential \`${id}\``,
        chain: GATE,
        at: issued.at,
        isInPlace: key === id,
        isGivenBy: (record) => holds(record, { kind: "issue", role, subject: run, until: iso(expiresAt) }),
      });
    }
  }

  note(record: Noted): void {
    for (const subject of subjectsOf(record)) {
      for (const claim of this.claims.get(subject) ?? []) if (claim.chain === record.chain) claim.last = record;
    }
  }

  async *mismatches(horizon: number): AsyncGenerator<Mismatch> {
    for await (const claims of paced(this.claims.values())) {
      for (const { what, chain, at, isInPlace, isGivenBy, last } of claims) {
        const mayBePruned = at < horizon && this.image.get("anchor", chain) !== undefined;
        if (isInPlace && (last ? isGivenBy(last) : mayBePruned)) continue;
        yield unfounded(what, last, chain);
      }
    }
  }

  private claim(subject: string, claim: Claim): void {
    this.claims.set(subject, [...(this.claims.get(subject) ?? []), claim]);
  }
}

/** What a record gives, uses up or takes back. */
function subjectsOf(record: Noted): string[] {
  const { chain, seq, request, grant, credential } = record;
  if (record.kind === "decision") {
    if (record.verdict !== "allow") return [];
    // A hook that follows another uses a passage, and no continuation.
    const continues = record.unreported ? undefined : record.continues;
    return [`request ${request}`, `leg ${chain}/${seq}`, `leg ${chain}/${continues}`];
  }
  if (record.kind === "issue") return [`credential ${credential}`];
  if (record.kind === "approve" || record.kind === "reject") return [`request ${request}`, `grant ${grant}`];
  return record.kind === "revoke" ? [`request ${request}`, `grant ${grant}`, `credential ${credential}`] : [];
}
