import { GatelatchError } from "../../../base/errors.ts";
import { isLocal, parseAddress } from "../../http/address.ts";
import { listen, tlsFiles } from "../../http/listen.ts";
import { sendJson } from "../../http/reply.ts";
import { warn, warnOfStop } from "../../mcp/notices.ts";
import { ERRORS, errorReply } from "../../mcp/replies.ts";
import type { ProxyParts } from "../../mcp/stdio.ts";
import { type Abandonment, onAbandoned } from "../../process/abandoned.ts";
import { Channels } from "./channel.ts";
import { ENDPOINT, Router } from "./router.ts";
import { tokenCheck } from "./token.ts";

export interface ListenSettings {
  listen: string;
  listenTokenFile?: string | undefined;
  tlsCert?: string | undefined;
  tlsKey?: string | undefined;
  maxSessions?: number | undefined;
  /** Milliseconds. */
  sessionIdle?: number | undefined;
}

/** Checks the settings, and gives the function that serves until this process is told to end. */
export function httpProxy(settings: ListenSettings): (parts: ProxyParts) => Promise<number> {
  const { listenTokenFile, tlsCert, tlsKey, maxSessions = 64, sessionIdle = 30 * 60_000 } = settings;
  const address = parseAddress(settings.listen);
  const tls = tlsFiles(tlsCert, tlsKey);
  if (!isLocal(address) && (!tls || listenTokenFile === undefined)) {
    throw new GatelatchError(
      "bad_usage",
      `Other machines can reach \`${settings.listen}\`, so it needs --listen-token-file, --tls-cert and --tls-key. A port alone listens on loopback.`,
    );
  }
  const checkToken = listenTokenFile === undefined ? undefined : tokenCheck(listenTokenFile);

  return async (parts) => {
    const abandoned = new Promise<Abandonment>((resolve) => void onAbandoned(resolve));
    const stop = await parts.gate.watchForStop();
    const channels = new Channels({ ...parts, stop });
    const router = new Router(parts.gate, channels, { most: maxSessions, idle: sessionIdle });
    const listener = await listen({
      address,
      tls,
      async handle(request, response) {
        checkToken?.(request.headers);
        await router.handle(request, response);
      },
      refuse(response, { status, message, headers }) {
        const code = status < 500 ? ERRORS.invalidRequest : ERRORS.internal;
        sendJson(response, status, errorReply(undefined, code, message), headers);
      },
    });
    const place = "socket" in address ? `${listener.url}, path ${ENDPOINT}` : listener.url + ENDPOINT;
    warn(`Listening on ${place} (run \`${parts.gate.run}\`)`);
    if (stop.aborted) warnOfStop(stop.reason);
    else stop.addEventListener("abort", () => warnOfStop(stop.reason));

    if ((await abandoned) === "parent_died") warn("Stopping, because the process that started the proxy has ended.");
    await Promise.all([listener.close(), channels.close()]);
    return 0;
  };
}
