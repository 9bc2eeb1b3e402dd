import { isHookHost } from "../../base/hosts.ts";
import { visible } from "../../base/text.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { paint, print } from "../output.ts";
import type { Draft } from "./changes.ts";
import { isToml, parseConfig } from "./config/file.ts";
import { dataOf } from "./config/tree.ts";
import { discreet } from "./diff.ts";
import { findHook, hasPostHook, installHook } from "./hooks.ts";
import { PROFILES } from "./profiles.ts";
import { findServers } from "./servers.ts";

/** Prints the entries that set-up would put in a file, for a person to paste. Secrets stay hidden here too. */
export function printSnippets({ place: { host, path }, after }: Draft): void {
  const parts = isHookHost(host) ? findHook(after, host)?.parts : undefined;
  const hidden = parseConfig(path, discreet(after));
  const servers = findServers(hidden).filter(({ proxy }) => proxy);
  const whole = findServers(after).filter(({ proxy }) => proxy);
  if (!parts && servers.length === 0) return;

  print(paint("bold", `${PROFILES[host].title}: ${visible(path)}`));
  if (parts)
    print("Merge this in:", ...lines(installHook(parseConfig(path), parts, hasPostHook(after, parts.host)).text));
  servers.forEach(({ name, entry, project }, index) => {
    const data = dataOf(entry);
    const json = JSON.stringify(data);
    const isWhole = json === JSON.stringify(dataOf(whole[index]?.entry ?? entry)) && maskText(json) === json;
    const where = project === undefined ? "" : ` for ${project}`;
    print(visible(`Replace \`${name}\`${where} with this${isWhole ? "" : ", keeping your own hidden values"}:`));
    print(
      ...lines(
        isToml(path) ? tomlTable(name, data as object) : `${JSON.stringify(name)}: ${JSON.stringify(data, null, 2)}`,
      ),
    );
    if (host !== "cursor" || !isWhole) return;
    const query = new URLSearchParams({ name, config: Buffer.from(json).toString("base64") });
    print("Or open:", `cursor://anysphere.cursor-deeplink/mcp/install?${query.toString().replaceAll("+", "%20")}`);
  });
  print("");
}

function tomlTable(name: string, data: object): string {
  const empty = parseConfig(".toml", `[mcp_servers.${JSON.stringify(name)}]`);
  const [server] = findServers(empty);
  return empty.edited(server ? empty.add(server.entry, { ...data }) : []).text;
}

function lines(text: string): string[] {
  return maskText(text).trimEnd().split("\n").map(visible);
}
