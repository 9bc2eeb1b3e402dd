import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { format } from "node:util";
import { plural } from "../../base/text.ts";
import { consoleRoutes } from "../../doors/console/routes.ts";
import { ConsoleSite } from "../../doors/console/site.ts";
import { type Address, isLocal, parseAddress } from "../../doors/http/address.ts";
import { type Listener, tlsFiles } from "../../doors/http/listen.ts";
import { Monitor } from "../../doors/sidecar/monitor.ts";
import { apiRoutes } from "../../doors/sidecar/routes.ts";
import { type Door, Sidecar } from "../../doors/sidecar/sidecar.ts";
import { Gatekeeper } from "../../gate/gatekeeper.ts";
import { Desk } from "../../gate/served/desk.ts";
import { jsonLogger, type Logger, textLogger } from "../../gate/signals/logger.ts";
import { flushSpans, openTracer } from "../../gate/signals/tracing.ts";
import { jsonLine, print } from "../output.ts";
import { policyPath } from "../places.ts";
import { tuneForServing } from "../warm-up.ts";

const DEFAULT_PORT = 7468;
/** For outcomes, notifications and spans, once the last caller has been answered. */
const LAST_FLUSH = 3500;

interface ServeOptions {
  policy: string;
  port?: number;
  socket?: string;
  host?: string;
  tlsCert?: string;
  tlsKey?: string;
  unsafePlainHttp?: boolean;
  publicUrl?: URL[];
  monitor?: string;
  capacity?: number;
  drain?: number;
  json?: boolean;
}

function doorsOf(options: ServeOptions): Door[] {
  const { port, socket, host, unsafePlainHttp: unsafePlain, publicUrl: publicUrls } = options;
  const tls = tlsFiles(options.tlsCert, options.tlsKey);
  const onPort = socket === undefined || port !== undefined || host !== undefined || tls !== undefined;
  const doors: Door[] = onPort ? [{ address: addressOf(host, port), tls, unsafePlain, publicUrls }] : [];
  return socket === undefined ? doors : [...doors, { address: parseAddress(`unix:${socket}`), publicUrls }];
}

function addressOf(host = "127.0.0.1", port = DEFAULT_PORT): Address {
  return parseAddress(`${isIPv6(host) ? `[${host}]` : host}:${port}`);
}

function loggerOf({ json }: ServeOptions): Logger {
  if (!json) return textLogger;
  // Every part of the gate complains through the console, and a log with one stray line is no longer JSON.
  console.error = (...parts) => jsonLogger("error", "error", format(...parts).replace(/^gatelatch: /, ""));
  return jsonLogger;
}

export async function serve(options: ServeOptions): Promise<void> {
  const log = loggerOf(options);
  const doors = doorsOf(options);
  const monitorAddress = options.monitor === undefined ? undefined : parseAddress(options.monitor);
  const path = policyPath(options.policy);
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const keeper = await Gatekeeper.open();
  let sidecar: Sidecar | undefined;
  let site: ConsoleSite | undefined;
  let watching: Listener | undefined;
  try {
    const desk = await Desk.open(keeper, { path });
    const monitor = new Monitor(desk, { capacity: options.capacity, log, tracer: await openTracer() });
    site = new ConsoleSite(keeper, desk);
    sidecar = new Sidecar(desk, [...apiRoutes(), ...consoleRoutes(site)], monitor);
    const urls: string[] = [];
    for (const door of doors) {
      const url = await sidecar.listen(door);
      if (url.startsWith("http://") && isLocal(door.address)) site.publish(url);
      urls.push(url);
    }
    watching = monitorAddress && (await monitor.listen(monitorAddress));
    announce(urls, watching?.url, options);
    tuneForServing();

    log("info", "draining", `Stopping, on ${await stopped}.`);
    monitor.draining = true;
    await sleep(options.drain ?? 0);
  } finally {
    site?.close();
    await shutDown(sidecar, keeper, log);
    await watching?.close();
  }
}

function announce(urls: string[], monitor: string | undefined, { json }: ServeOptions): void {
  const lines = urls.map((url) => (json ? jsonLine({ url }) : `Listening on ${url}`));
  if (monitor !== undefined) lines.push(json ? jsonLine({ monitor }) : `Metrics on ${monitor}/metrics`);
  print(...lines);
}

async function shutDown(sidecar: Sidecar | undefined, keeper: Gatekeeper, log: Logger): Promise<void> {
  const giveUp = (message: string) => {
    log("error", "cut_short", message);
    process.exitCode = 1;
  };
  const cutOff = await sidecar?.close();
  if (cutOff) giveUp(`Cut off ${plural(cutOff, "request")} that did not finish in time.`);
  const isFlushed = await Promise.race([Promise.all([keeper.close(), flushSpans()]), sleep(LAST_FLUSH, false)]);
  if (!isFlushed) giveUp("The last outcomes or notifications may not have been sent.");
}
