import { GatelatchError } from "../../base/errors.ts";
import { proxy } from "../commands/proxy.ts";
import { presetOf } from "./known-servers.ts";
import { Policies } from "./policies.ts";

/** A host leaves a setting that has no value empty, or as the reference to it. */
function setting(name: string): string | undefined {
  const value = process.env[name]?.trim();
  return value && !value.startsWith("${user_config.") ? value : undefined;
}

/** Quotes group words. A backslash is an ordinary character, because Windows paths are full of them. */
function splitWords(line: string): string[] {
  const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
  if (line.replace(WORD, "").trim() !== "") {
    throw new GatelatchError(
      "bad_usage",
      "The server's command has a quote that is not closed. Mend it in the extension's settings.",
    );
  }
  return (line.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** What the .mcpb bundle runs: the proxy for the server in its settings or, with none, only help. */
export async function extension(): Promise<void> {
  const line = setting("GATELATCH_SERVER");
  if (line === undefined) return (await import("./extension-help.ts")).serveHelp();
  const url = /^https?:\/\/\S+$/.test(line) ? line : undefined;
  const words = url ? [] : splitWords(line);
  const preset = presetOf(words);
  const server = preset ?? "extension";
  const policies = new Policies(setting("GATELATCH_POLICY"), undefined);
  const policy = policies.forServer({ name: server, words, cwd: undefined, installed: undefined });
  for (const change of policies.changes()) change.write();
  await proxy(words, { policy, host: "claude-desktop", server, url, followRoots: preset === "filesystem" });
}
