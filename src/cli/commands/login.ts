import { spawn } from "node:child_process";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { Login } from "../../doors/mcp-http/remote/login.ts";
import { readServerUrl } from "../../doors/mcp-http/remote/target.ts";
import { stateFolder } from "../../gate/home.ts";

interface LoginOptions {
  scope?: string;
  clientId?: string;
  clientSecretEnv?: string;
  port?: number;
  forget?: boolean;
}

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

export async function login(url: string, options: LoginOptions): Promise<void> {
  const saved = new Login(readServerUrl(url), stateFolder());
  const { origin } = saved.url;
  if (options.forget) {
    console.error(saved.forget() ? `Forgot the login for ${origin}.` : `There is no login for ${origin}.`);
    return;
  }
  const request = { scopes: [saved.scope, options.scope], client: clientOf(options), port: options.port ?? 0, show };
  const { signIn } = await import("../../doors/mcp-http/remote/oauth.ts");
  const grant = await signIn(saved.url, request).catch((cause) => {
    const why = messageOf(cause).slice(0, 300);
    const advice = /regist/i.test(why) ? " Register a client with its provider, and give --client-id." : "";
    throw new GatelatchError("refused", `Could not sign in to ${origin}: ${why}.${advice}`, { cause });
  });
  saved.save(grant);
  console.error(`Signed in to ${origin}. Proxies for this URL use the login from their next request.`);
}

function clientOf({ clientId, clientSecretEnv }: LoginOptions) {
  const secret = clientSecretEnv && process.env[clientSecretEnv]?.trim();
  if (clientSecretEnv !== undefined && (!secret || clientId === undefined)) {
    throw new GatelatchError(
      "bad_usage",
      "--client-secret-env needs --client-id, and the name of an environment variable that is set.",
    );
  }
  return clientId === undefined ? undefined : { client_id: clientId, client_secret: secret };
}

function show(page: URL): void {
  console.error(`Sign in at this address:\n\n  ${page.href}\n`);
  if (!process.stdin.isTTY || !process.stderr.isTTY) return;
  const [opener = "", ...args] = OPENERS[process.platform] ?? ["xdg-open"];
  // With no browser here, the printed address is enough.
  spawn(opener, [...args, page.href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
