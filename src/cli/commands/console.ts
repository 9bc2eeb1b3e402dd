import { spawn } from "node:child_process";
import { formatDuration } from "../../base/duration.ts";
import { findRunning, type Listing, signInLink, writeLauncher } from "../../doors/console/directory.ts";
import { serveAlone } from "../../doors/console/routes.ts";
import { LINK_LIFETIME } from "../../doors/console/sessions.ts";
import { ConsoleSite } from "../../doors/console/site.ts";
import { Gatekeeper } from "../../gate/gatekeeper.ts";
import { jsonLine, print } from "../output.ts";

interface ConsoleOptions {
  port?: number;
  open: boolean;
  json?: boolean;
}

export async function openConsole(options: ConsoleOptions): Promise<void> {
  const keeper = await Gatekeeper.open();
  try {
    const running = options.port === undefined && (await findRunning(keeper.home));
    if (running) offer(keeper.home, running, options, false);
    else await serveUntilStopped(keeper, options);
  } finally {
    await keeper.close();
  }
}

async function serveUntilStopped(keeper: Gatekeeper, options: ConsoleOptions): Promise<void> {
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const site = new ConsoleSite(keeper);
  const listener = await serveAlone(site, options.port ?? 0);
  offer(keeper.home, site.publish(listener.url), options, true);
  await stopped;
  site.close();
  await listener.close();
}

function offer(home: string, listing: Listing, { open, json }: ConsoleOptions, serving: boolean): void {
  const link = signInLink(listing);
  if (json) print(jsonLine({ link, serving }));
  else {
    print(`This link signs you in. It works once, within ${formatDuration(LINK_LIFETIME)}:`, "", `  ${link}`, "");
    if (serving) print("The console runs until you press Ctrl-C. Agents stay gated without it.");
  }
  const opener = open && !json && process.stdout.isTTY ? desktopOpener() : undefined;
  // The link is on the screen, so a browser that fails to start loses nothing.
  if (opener)
    spawn(opener, [writeLauncher(home, link)], { stdio: "ignore", detached: true })
      .on("error", () => {})
      .unref();
}

function desktopOpener(): string | undefined {
  const { SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (SSH_CONNECTION) return undefined;
  if (process.platform === "darwin") return "open";
  if (process.platform === "win32") return "explorer.exe";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}
