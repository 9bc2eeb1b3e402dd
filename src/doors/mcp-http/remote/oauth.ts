// The SDK's OAuth flow. It is large, so it is loaded only to sign in or to refresh.
import { randomUUID } from "node:crypto";
import {
  type AuthOptions,
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { isLoopback } from "../../http/address.ts";
import { listen } from "../../http/listen.ts";
import { HttpError } from "../../http/reply.ts";
import type { Grant } from "./login.ts";

const REQUEST_TIMEOUT = 30_000;
const SIGN_IN_TIMEOUT = 10 * 60_000;
const MAX_REDIRECTS = 5;

export interface SignInOptions {
  scopes: (string | undefined)[];
  /** For an authorization server that does not register clients itself. */
  client: Grant["client"];
  /** Where on loopback the browser comes back. */
  port: number;
  show(page: URL): void;
}

/** Takes a person through the authorization server's page, and gives what was granted. */
export async function signIn(serverUrl: URL, { scopes, client, port, show }: SignInOptions): Promise<Grant> {
  const state = randomUUID();
  const callback = await awaitCallback(port, state);
  try {
    const grant: Grant = { redirectUrl: callback.url, client };
    const provider = providerFor(grant, state, (page) => show(checked(page, serverUrl)));
    const fetchFn = guardedFetch(serverUrl);
    const { resourceMetadataUrl, scope } = await challengeOf(serverUrl, fetchFn);
    const options = { serverUrl, fetchFn, resourceMetadataUrl, scope: computeScopeUnion(scope, ...scopes) };
    await auth(provider, options);
    const answer = await callback.answer;
    const authorizationCode = answer.get("code");
    if (authorizationCode === null) throw new Error(`the answer was \`${answer.get("error")?.slice(0, 100)}\``);
    await auth(provider, { ...options, authorizationCode, iss: answer.get("iss") ?? undefined });
    return grant;
  } finally {
    await callback.close();
  }
}

/** The grant with new tokens, or undefined if that would take a person. */
export async function refresh(serverUrl: URL, old: Grant): Promise<Grant | undefined> {
  const grant = { ...old };
  // Without the means to replace the client, the SDK cannot start over by registering another.
  const { saveClientInformation: _, ...provider } = providerFor(grant, "", () => {});
  const result = await auth(provider, { serverUrl, fetchFn: guardedFetch(serverUrl) }).catch(() => undefined);
  return result === "AUTHORIZED" ? grant : undefined;
}

function providerFor(grant: Grant, state: string, redirectToAuthorization: (page: URL) => void): OAuthClientProvider {
  let verifier = "";
  return {
    redirectUrl: grant.redirectUrl,
    clientMetadata: {
      client_name: "Gatelatch",
      redirect_uris: [grant.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    // Its warnings quote the authorization server, which may quote a token.
    sdkLogger: {},
    state: () => state,
    redirectToAuthorization,
    clientInformation: () => grant.client,
    saveClientInformation: (client) => void Object.assign(grant, { client }),
    tokens: () => grant.tokens,
    saveTokens: (tokens) => void Object.assign(grant, { tokens }),
    discoveryState: () => grant.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(grant, { discovery }),
    codeVerifier: () => verifier,
    saveCodeVerifier(next) {
      verifier = next;
    },
  };
}

type Fetch = NonNullable<AuthOptions["fetchFn"]>;

/** Asks the server, without credentials, where its authorization is described. */
async function challengeOf(serverUrl: URL, fetchFn: Fetch) {
  const response = await fetchFn(serverUrl, {
    method: "POST",
    headers: { accept: "application/json, text/event-stream", "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** The server names these addresses. One on another machine may not aim the proxy at this one, or at plain HTTP. */
function checked(url: URL, serverUrl: URL): URL {
  const local = isLoopback(url.hostname);
  const secure = url.protocol === "https:" || (local && url.protocol === "http:");
  if (secure && (!local || isLoopback(serverUrl.hostname))) return url;
  throw new Error(`it named \`${url.protocol}//${url.host}\`, which is not an HTTPS address on its own side`);
}

function guardedFetch(serverUrl: URL): Fetch {
  return async (input, init) => {
    let url = new URL(input);
    for (let hops = 0; ; hops++) {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT);
      const response = await fetch(checked(url, serverUrl), { ...init, redirect: "manual", signal });
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location || hops === MAX_REDIRECTS) return response;
      const next = new URL(location, url);
      // A body may hold a code or a token.
      if (init?.body && next.origin !== url.origin) return response;
      await response.body?.cancel();
      url = next;
    }
  };
}

async function awaitCallback(port: number, state: string) {
  let arrive = (_answer: URLSearchParams): void => {};
  const answer = new Promise<URLSearchParams>((resolve, reject) => {
    arrive = resolve;
    setTimeout(() => reject(new Error("nobody answered in 10 minutes")), SIGN_IN_TIMEOUT).unref();
  });
  const plain = { "content-type": "text/plain; charset=utf-8", connection: "close" };
  const { url, close } = await listen({
    address: { host: "127.0.0.1", port },
    async handle(request, response) {
      const { pathname, searchParams } = new URL(request.url ?? "", "http://127.0.0.1");
      if (pathname !== "/callback" || searchParams.get("state") !== state)
        throw new HttpError(400, "This is not the answer that Gatelatch is waiting for.");
      response.writeHead(200, plain).end("Gatelatch has the answer. You can close this page.");
      arrive(searchParams);
    },
    refuse: (response, { status, message }) => response.writeHead(status, plain).end(message),
  });
  return { url: `${url}/callback`, answer, close };
}
