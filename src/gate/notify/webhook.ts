import { createHmac, randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { SecretSource, WebhookData } from "../../policy/notify.ts";
import { anySignal } from "../any-signal.ts";
import { type Channel, payloadOf } from "./notice.ts";
import { pathFrom } from "./path.ts";

// A chat service's URL is itself the credential, so no message here repeats it.

const PATIENCE = 5000;
const RETRY = { after: 500, longest: 10_000 };
const SHORTEST_KEY = 24;
const LOOPBACK = /^(?:localhost|\[::1\]|127(?:\.\d+){3})$/;

interface Failure {
  why: string;
  /** Milliseconds until another try, if one could help. */
  retryIn?: number | undefined;
}

export async function webhookChannel(webhook: WebhookData): Promise<Channel> {
  const url = urlFrom(await reveal(webhook.url), webhook.url);
  const key = webhook.secret && keyFrom(await reveal(webhook.secret), webhook.secret);
  return {
    name: "the webhook",
    identity: url.href,
    async send(notice, signal) {
      const [id, body] = [`msg_${randomUUID()}`, payloadOf(notice)];
      const attempt = () => post(url, headersFor(id, body, key), body, signal);
      let failure = await attempt();
      if (failure?.retryIn !== undefined) {
        failure = await sleep(failure.retryIn, undefined, { signal }).then(attempt, () => failure);
      }
      if (failure) throw new Error(failure.why);
    },
  };
}

function placeOf(source: SecretSource): string {
  return `\`${"env" in source ? source.env : source.file.value}\``;
}

async function reveal(source: SecretSource): Promise<string> {
  const text =
    "env" in source
      ? process.env[source.env]
      : await readFile(pathFrom(source.file.folder, source.file.value), "utf8").catch(({ code }) => {
          throw new Error(`${placeOf(source)} cannot be read (${code})`);
        });
  if (text?.trim()) return text.trim();
  throw new Error(`${placeOf(source)} is ${"env" in source ? "not set in the gate's process" : "empty"}`);
}

function urlFrom(text: string, source: SecretSource): URL {
  const url = /\s/.test(text) ? null : URL.parse(text);
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname))) return url;
  throw new Error(`${placeOf(source)} must hold one https:// URL as UTF-8 text. Only loopback may use http://`);
}

function keyFrom(text: string, source: SecretSource): Buffer {
  const key = Buffer.from(/^(?:whsec_)?([A-Za-z\d+/]+={0,2})$/.exec(text)?.[1] ?? "", "base64");
  if (key.length >= SHORTEST_KEY) return key;
  throw new Error(`${placeOf(source)} must hold \`whsec_\` and then ${SHORTEST_KEY} or more random bytes in base64`);
}

/** Standard Webhooks 1.0: a retry keeps the id, and has a time of its own. */
function headersFor(id: string, body: string, key: Buffer | undefined): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = key && createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return {
    "content-type": "application/json",
    "user-agent": "gatelatch",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    ...(signature && { "webhook-signature": `v1,${signature}` }),
  };
}

async function post(
  url: URL,
  headers: Record<string, string>,
  body: string,
  closing: AbortSignal,
): Promise<Failure | undefined> {
  const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  const patience = AbortSignal.timeout(PATIENCE);
  const signal = anySignal([closing, patience]);
  return new Promise((resolve) => {
    // No variable of the environment may switch off the check of a certificate.
    request(url, { method: "POST", headers, signal, agent: false, rejectUnauthorized: true }, (response) => {
      resolve(failureIn(response));
      response.destroy();
    })
      .on("error", ({ code }: NodeJS.ErrnoException) => {
        if (closing.aborted) return resolve({ why: closing.reason.message });
        const why = patience.aborted ? "it did not answer in time" : `it could not be reached (${code})`;
        resolve({ why, retryIn: RETRY.after });
      })
      .end(body);
  });
}

function failureIn({ statusCode: status = 0, headers }: IncomingMessage): Failure | undefined {
  const why = `it answered ${status}`;
  if (status < 300) return undefined;
  if (status < 400) return { why: `${why}, and redirects are not followed. Give the final URL` };
  if (status < 500 && status !== 408 && status !== 429) return { why };
  const asked = Number(headers["retry-after"]) * 1000;
  return { why, retryIn: Math.min(asked > 0 ? asked : RETRY.after, RETRY.longest) };
}
