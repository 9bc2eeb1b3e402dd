import type { CommandData, NotifyData } from "../../policy/notify.ts";
import { withHome } from "../with-home.ts";
import { desktopChannel } from "./desktop.ts";
import { type Channel, payloadOf } from "./notice.ts";
import { runProgram } from "./program.ts";
import { webhookChannel } from "./webhook.ts";

export type Report = (channel: string, error: unknown) => void;

/** Where the policies of a lineage, nearest first, send notices. The outermost that speaks of the desktop decides it. */
export async function channelsFor(sections: readonly NotifyData[], report: Report): Promise<Channel[]> {
  const desktop = sections.findLast((section) => section.desktop !== undefined)?.desktop;
  const channels = [desktop === false ? undefined : desktopChannel(desktop === true)];
  for (const { webhook, command } of sections) {
    if (command) channels.push(commandChannel(command));
    if (webhook) channels.push(await webhookChannel(webhook).catch((error) => void report("the webhook", error)));
  }
  return [...new Map(channels.flatMap((channel) => (channel ? [[channel.identity, channel]] : []))).values()];
}

function commandChannel({ words, folder }: CommandData): Channel {
  return {
    name: "the command",
    identity: JSON.stringify([folder, words]),
    send: (notice, signal) =>
      runProgram({ words: words.map(withHome), cwd: folder, input: `${payloadOf(notice)}\n` }, signal),
  };
}
