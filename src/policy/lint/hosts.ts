import { addressOf, inRange } from "../addresses.ts";
import type { Placed } from "../data.ts";
import { type HostEntry, HostList, readHostEntry } from "../host-list.ts";
import { isLocalhost } from "../hosts.ts";
import type { Policy } from "../policy.ts";
import { shown, type Warning } from "./warning.ts";

/** No entry names it, so only one that covers every port matches. */
const ANY_PORT = -1;

/** Entries that permit a host which is refused all the same. */
export function lintHosts({ data: { network }, network: { deny } }: Policy): Warning[] {
  const denials = read(network.deny);
  const allowed = network.allow && new HostList(read(network.allow.value), { forbids: true });

  function denier(entry: HostEntry): string | undefined {
    const port = entry.port ?? ANY_PORT;
    if ("pattern" in entry) return deny.matchName(entry.pattern, port);
    const { first, last } = entry.range;
    if (first === last) return deny.matchAddress(first, port);
    const holdsAll = ({ value }: Placed<HostEntry>) =>
      "range" in value && (value.port ?? port) === port && inRange(first, value.range) && inRange(last, value.range);
    return denials.find(holdsAll)?.rule;
  }

  /** Only for a single name: a range can apply to the addresses of any name that is allowed. */
  function isUnlisted(entry: HostEntry): boolean {
    if (!allowed || !("pattern" in entry) || entry.pattern.includes("*")) return false;
    const addresses = isLocalhost(entry.pattern) ? ["127.0.0.1", "::1"].map(addressOf) : [];
    const byAddress = addresses.some((address) => allowed.matchAddress(address, entry.port));
    return !byAddress && !allowed.matchName(entry.pattern, entry.port);
  }

  const lists = { allow: network.allow?.value ?? [], private: network.private, http: network.http };
  return Object.entries(lists).flatMap(([list, entries]) =>
    entries.flatMap(({ value: text, rule }): Warning[] => {
      const entry = readHostEntry(text) as HostEntry;
      const by = denier(entry);
      if (by === undefined && !isUnlisted(entry)) return [];
      const why = by
        ? `\`network.deny\` (${by}) refuses it. Narrow that entry, or remove this one.`
        : "`network.allow` does not list it. Add it there too, or remove it.";
      return [
        { code: "host_refused", rule, message: `${shown(text)} in \`network.${list}\` never applies, because ${why}` },
      ];
    }),
  );
}

/** The policy has loaded, so each entry is sound. */
function read(entries: Placed<string>[]): Placed<HostEntry>[] {
  return entries.map(({ value, rule }) => ({ value: readHostEntry(value) as HostEntry, rule }));
}
