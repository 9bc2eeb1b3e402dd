import { createHmac, hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { Operator } from "../../gate/operator.ts";
import { HttpError } from "../http/reply.ts";
import type { Session } from "./protocol.ts";

export const LINK_LIFETIME = 2 * 60_000;
const SESSION_LIFETIME = 12 * 3_600_000;

export const newSecret = (): string => randomBytes(32).toString("base64url");

export function sign(key: string, purpose: "link" | "proof", text: string): string {
  return createHmac("sha256", key).update(`${purpose} ${text}`).digest("base64url");
}

/** Whoever can read a server's key, which lies in the state folder, is the operator and may make these. */
export function linkCode(key: string, now: number): string {
  const body = `${now + LINK_LIFETIME}.${randomBytes(9).toString("base64url")}`;
  return `${body}.${sign(key, "link", body)}`;
}

/** Gives the operator's authority, or rejects if the credential behind it has lapsed. */
export type Authority = () => Promise<Operator>;

interface Entry {
  authority: Authority;
  expiresAt: number;
  /** By a clock that cannot be put back. */
  openedAt: number;
}

const digest = (text: string) => hash("sha256", text);

/** Sessions live in memory only, so that a token is worth nothing to whatever takes this port next. */
export class Sessions {
  readonly key = newSecret();
  private readonly clock: () => number;
  private readonly entries = new Map<string, Entry>();
  private readonly spentLinks = new Set<string>();

  constructor(clock: () => number) {
    this.clock = clock;
  }

  spendLink(code: string): void {
    const [expiry = "", nonce = "", signature = ""] = code.split(".");
    const body = `${expiry}.${nonce}`;
    const refuse = (why: string) => new HttpError(403, `This link ${why}. Run \`gatelatch console\` for a new one.`);
    if (!timingSafeEqual(Buffer.from(digest(signature)), Buffer.from(digest(sign(this.key, "link", body)))))
      throw refuse("is not for this gate, or was not copied whole");
    if (this.clock() >= Number(expiry)) throw refuse("has expired");
    if (this.spentLinks.has(body)) throw refuse("has been used already");
    this.spentLinks.add(body);
  }

  open(authority: Authority): Session {
    for (const [key, entry] of this.entries) if (this.hasEnded(entry)) this.entries.delete(key);
    const token = newSecret();
    const expiresAt = this.clock() + SESSION_LIFETIME;
    this.entries.set(digest(token), { authority, expiresAt, openedAt: performance.now() });
    return { token, expiresAt: new Date(expiresAt).toISOString() };
  }

  async operator(token = ""): Promise<Operator> {
    const entry = this.entries.get(digest(token));
    if (entry && !this.hasEnded(entry)) return entry.authority();
    throw new HttpError(401, "You are not signed in. Run `gatelatch console`.");
  }

  close(token = ""): void {
    this.entries.delete(digest(token));
  }

  private hasEnded({ expiresAt, openedAt }: Entry): boolean {
    return this.clock() >= expiresAt || performance.now() - openedAt >= SESSION_LIFETIME;
  }
}
