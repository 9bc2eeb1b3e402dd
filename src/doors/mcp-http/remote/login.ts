import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";

/** With no query, and only short words in its path. Any other URL may hold a secret. */
const PLAIN_URL = /^https?:\/\/[\w.:-]+(?:\/[a-z][a-z.-]{0,11}\d{0,2})*\/?$/;

export interface Grant {
  redirectUrl: string;
  discovery?: OAuthDiscoveryState | undefined;
  client?: StoredOAuthClientInformation | undefined;
  tokens?: StoredOAuthTokens | undefined;
}

/** What `gatelatch login` got for one server, in a private file that every proxy for that server shares. */
export class Login {
  readonly url: URL;
  private readonly path: string;
  private grant: Grant | undefined;
  private renewal: Promise<void> | undefined;

  constructor(url: URL, stateFolder: string) {
    this.url = url;
    this.path = join(stateFolder, "logins", `${createHash("sha256").update(url.href).digest("hex")}.json`);
    this.load();
  }

  get token(): string | undefined {
    return this.grant?.tokens?.access_token;
  }

  get scope(): string | undefined {
    return this.grant?.tokens?.scope;
  }

  /** A token other than the one that the server turned down, if one can be had without a person. */
  async renew(rejected: string | undefined): Promise<string | undefined> {
    this.renewal ??= this.refresh(rejected).finally(() => {
      this.renewal = undefined;
    });
    await this.renewal;
    return this.token === rejected ? undefined : this.token;
  }

  /** What to do about a `WWW-Authenticate` challenge. Its scope is the server's text, so only plain words are shown. */
  advice(challenge: string): string {
    const scope = challenge.includes("insufficient_scope") && /\bscope="([\w:./ -]{1,200})"/.exec(challenge)?.[1];
    const name = PLAIN_URL.test(this.url.href) ? this.url.href : "URL";
    return `Its user can sign in with \`gatelatch login ${name}${scope ? ` --scope "${scope}"` : ""}\`, or give the proxy a --header.`;
  }

  save(grant: Grant): void {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    const draft = `${this.path}.${randomUUID()}`;
    writeFileSync(draft, JSON.stringify(grant), { mode: 0o600, flush: true });
    renameSync(draft, this.path);
    this.grant = grant;
  }

  /** Says whether there was anything to forget. */
  forget(): boolean {
    rmSync(this.path, { force: true });
    return this.grant !== undefined;
  }

  private async refresh(rejected: string | undefined): Promise<void> {
    // Another process may have signed in or refreshed, before or during this attempt.
    this.load();
    const { grant } = this;
    if (this.token !== rejected || !grant?.tokens?.refresh_token) return;
    const { refresh } = await import("./oauth.ts");
    const refreshed = await refresh(this.url, grant);
    if (refreshed) this.save(refreshed);
    else this.load();
  }

  private load(): void {
    try {
      this.grant = JSON.parse(readFileSync(this.path, "utf8"));
    } catch {
      // Missing or damaged, the remedy is the same: to sign in.
      this.grant = undefined;
    }
  }
}
