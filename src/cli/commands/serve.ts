import { isIPv6 } from "node:net";
import { GatelatchError } from "../../base/errors.ts";
import { consoleRoutes } from "../../doors/console/routes.ts";
import { ConsoleSite } from "../../doors/console/site.ts";
import { type Address, parseAddress } from "../../doors/http/address.ts";
import { apiRoutes } from "../../doors/sidecar/routes.ts";
import { Sidecar } from "../../doors/sidecar/sidecar.ts";
import { Gatekeeper } from "../../gate/gatekeeper.ts";
import { Desk } from "../../gate/served/desk.ts";
import { jsonLine, print } from "../output.ts";
import { policyPath } from "../places.ts";
import { optimiseSooner } from "../warm-up.ts";

const DEFAULT_PORT = 7468;

interface ServeOptions {
  policy: string;
  port?: number;
  socket?: string;
  host?: string;
  tlsCert?: string;
  tlsKey?: string;
  json?: boolean;
}

type Place = Parameters<Sidecar["listen"]>[0];

function placesOf({ port, socket, host, tlsCert: cert, tlsKey: key }: ServeOptions): Place[] {
  if ((cert === undefined) !== (key === undefined)) {
    throw new GatelatchError("bad_usage", "Give both --tls-cert and --tls-key, or neither.");
  }
  const tls = cert === undefined || key === undefined ? undefined : { cert, key };
  const onPort = socket === undefined || port !== undefined || host !== undefined || tls !== undefined;
  const places: Place[] = onPort ? [{ address: addressOf(host, port), tls }] : [];
  return socket === undefined ? places : [...places, { address: parseAddress(`unix:${socket}`) }];
}

function addressOf(host = "127.0.0.1", port = DEFAULT_PORT): Address {
  return parseAddress(`${isIPv6(host) ? `[${host}]` : host}:${port}`);
}

export async function serve(options: ServeOptions): Promise<void> {
  const places = placesOf(options);
  const path = policyPath(options.policy);
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const keeper = await Gatekeeper.open();
  let sidecar: Sidecar | undefined;
  let site: ConsoleSite | undefined;
  try {
    const desk = await Desk.open(keeper, { path });
    site = new ConsoleSite(keeper, desk);
    sidecar = new Sidecar(desk, [...apiRoutes(), ...consoleRoutes(site)]);
    const urls: string[] = [];
    for (const place of places) urls.push(await sidecar.listen(place));
    if (urls[0]?.startsWith("http://")) site.publish(urls[0]);
    print(...urls.map((url) => (options.json ? jsonLine({ url }) : `Listening on ${url}`)));
    optimiseSooner();
    await stopped;
  } finally {
    site?.close();
    await sidecar?.close();
    await keeper.close();
  }
}
