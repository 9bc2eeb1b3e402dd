import type { PathEntry } from "./data.ts";

/** No process that the gate starts inherits a variable whose name begins so. */
export const WEBHOOK_VARIABLES = "GATELATCH_WEBHOOK_";

/** Where a secret is kept, since a policy is readable by the agent and is often shared. */
export type SecretSource = { env: string } | { file: PathEntry };

export interface WebhookData {
  url: SecretSource;
  secret?: SecretSource | undefined;
  rule: string;
}

export interface CommandData {
  words: string[];
  /** Where it runs: the folder of the file that names it. */
  folder: string;
  rule: string;
}

/** Who hears of a new request. */
export interface NotifyData {
  /** Absent means wherever there is a desktop. */
  desktop?: boolean | undefined;
  webhook?: WebhookData | undefined;
  command?: CommandData | undefined;
}

const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|pl|php|lua|jar|(?:ba|z|fi)?sh|ps1|bat|cmd|exe|scpt|applescript)$/i;
const ANCHORED = /^(?:[/\\]|~[/\\]|[A-Za-z]:)/;

/** The code that the command runs. An agent that could rewrite it would get it run by making any call that asks. */
export function programFiles({ command }: NotifyData): string[] {
  if (!command) return [];
  return command.words
    .filter((word, index) => !word.startsWith("-") && (SCRIPT.test(word) || (index === 0 && /[/\\]/.test(word))))
    .map((word) => (ANCHORED.test(word) ? word : `${command.folder}/${word}`));
}

export function secretFiles({ webhook }: NotifyData): PathEntry[] {
  return [webhook?.url, webhook?.secret].flatMap((source) => (source && "file" in source ? source.file : []));
}
