import { type CommandData, type NotifyData, type SecretSource, WEBHOOK_VARIABLES } from "../notify.ts";
import { pathEntryProblem } from "../paths.ts";
import type { PolicyFile } from "./schema.ts";
import type { Spot } from "./spot.ts";
import { readEntry } from "./values.ts";

export function readNotify(root: Spot<PolicyFile>): NotifyData {
  const notify = root.get("notify");
  const [webhook, command] = [notify?.get("webhook"), notify?.get("command")];
  const [url, secret] = [readSource(webhook?.get("url")), readSource(webhook?.get("secret"))];
  return {
    desktop: notify?.get("desktop")?.scalar,
    webhook: webhook && url && { url, secret, rule: webhook.rule },
    command: command && readCommand(command),
  };
}

function readSource(spot: Spot<{ env?: string; file?: string }> | undefined): SecretSource | undefined {
  const [env, file] = [spot?.get("env"), spot?.get("file")];
  if (env && !file) {
    if (!env.scalar.startsWith(WEBHOOK_VARIABLES) || /\W/.test(env.scalar)) {
      env.report(
        `Name a variable that starts with \`${WEBHOOK_VARIABLES}\`. Those are the ones kept from servers and agents.`,
      );
    }
    return { env: env.scalar };
  }
  if (file && !env) {
    const isPattern = /[*?{]/.test(file.scalar);
    file.report(isPattern ? "`file` is one file, so it cannot be a pattern." : pathEntryProblem("deny", file.scalar));
    return { file: readEntry(file) };
  }
  if (!spot?.node.damaged) spot?.report("Give exactly one of `env` and `file`.");
  return undefined;
}

function readCommand(spot: Spot<(string | number)[]>): CommandData {
  // As typed, so that `007` keeps its digits.
  const words = spot.items().map(({ node }) => node.text);
  if (!words[0] && !spot.node.damaged) spot.report("Name a program, as in `[./notify.sh]`, or remove `command`.");
  return { words, folder: spot.reading.source.folder, rule: spot.rule };
}
