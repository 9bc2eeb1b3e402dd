import type { Host } from "../../../base/hosts.ts";
import { plural, visible } from "../../../base/text.ts";
import { maskText } from "../../../engine/secrets/mask.ts";
import { jsonLine, paint, print } from "../../output.ts";
import { presentHosts } from "../places.ts";
import { PROFILES } from "../profiles.ts";
import { examine, type Row } from "./examine.ts";
import { standstills } from "./standstills.ts";

const LABELS = { gated: paint("green", "gated  "), open: paint("red", "OPEN   "), blocked: paint("yellow", "BLOCKED") };

export async function doctor(chosen: Host | undefined, { json }: { json?: boolean }): Promise<void> {
  const hosts = chosen ? [chosen] : presentHosts();
  const standstillOf = await standstills();
  const all: Row[] = [];
  for (const host of hosts) {
    const standstill = standstillOf(host);
    const rows = (await examine(host)).map((row): Row => {
      if (row.status === "gated" && standstill) return { ...row, status: "blocked", why: standstill };
      return { ...row, why: maskText(row.why) };
    });
    print(...(json ? rows.map(jsonLine) : table(host, rows)));
    all.push(...rows);
  }
  const count = (status: Row["status"]) => all.filter((row) => row.status === status).length;
  if (hosts.length === 0) console.error("Found no host here, so nothing is gated.");
  else if (!json) print(`${plural(count("gated"), "door")} gated, ${count("open")} open, ${count("blocked")} blocked.`);
  if (hosts.length === 0 || count("gated") < all.length) process.exitCode = 1;
}

function table(host: Host, rows: Row[]): string[] {
  const names = rows.map(({ door, server }) => visible(server === undefined ? door : `mcp ${server}`));
  const width = Math.min(Math.max(...names.map((name) => name.length)), 32);
  const lines = rows.map(
    ({ status, why }, index) => `  ${LABELS[status]}  ${names[index]?.padEnd(width)}  ${visible(why)}`,
  );
  const unmasked = rows.find((row) => row.status === "gated" && row.unmasked)?.unmasked;
  if (unmasked) lines.push(`  Secrets in results are not masked, except by a proxy, because ${visible(unmasked)}`);
  return [paint("bold", PROFILES[host].title), ...(lines.length > 0 ? lines : ["  It has no MCP servers."]), ""];
}
