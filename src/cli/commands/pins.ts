import { badUsage, GatelatchError } from "../../base/errors.ts";
import type { PinChange, ServerPins } from "../../base/pins.ts";
import { plural, visible } from "../../base/text.ts";
import { sha256 } from "../../ledger/chain.ts";
import { confirm, hasTerminal } from "../confirm.ts";
import { operate } from "../operate.ts";
import { jsonLine, paint, print, toolLabel } from "../output.ts";
import { changeLines, plainly } from "../pin-lines.ts";

/** A server writes every version, so a shorter digest could be made to fit two. */
const DIGEST_LENGTH = 32;

export async function list(name: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const [all, changes] = await operate(
    async (operator) => [await operator.pins(), await operator.pinChanges()] as const,
    name === undefined ? () => [[], []] : undefined,
  );
  const servers = name === undefined ? all : named(all, name);
  if (json) {
    print(...servers.flatMap(({ tools, ...server }) => tools.map((tool) => jsonLine({ ...server, ...tool }))));
    return;
  }
  const blocks = servers.flatMap((server) => {
    const tools =
      name === undefined ? [] : server.tools.map(({ tool, state }) => `  ${state.padEnd(7)}  ${plainly(tool)}`);
    const own = changes.filter(({ id }) => id === server.id);
    const reverted = own.filter((change) => change.reverted).length;
    const past = `  ${plural(reverted, "change")} came and went: gatelatch pins diff ${server.id}`;
    return [[heading(server), ...tools, ...(reverted > 0 ? [past] : [])].join("\n"), ...review(latest(own))];
  });
  print(blocks.join("\n\n") || "Nothing is pinned yet. A proxy pins its server's tools when it first sees them.");
}

export async function diff(name: string | undefined, tool: string | undefined, { json }: { json?: boolean }) {
  const changes = await operate(
    async (operator) => {
      const ids = name === undefined ? undefined : named(await operator.pins(), name).map(({ id }) => id);
      return only(await operator.pinChanges(), tool).filter(({ id }) => ids?.includes(id) ?? true);
    },
    name === undefined ? () => [] : undefined,
  );
  if (json) print(...changes.map(jsonLine));
  else print(changes.flatMap((change) => review([change])).join("\n\n") || "No change is waiting.");
}

export function accept(name: string, tool: string | undefined, { digest }: { digest?: string }): Promise<void> {
  return operate(async (operator) => {
    const server = theOne(await operator.pins(), name);
    const waiting = only(await operator.pinChanges(server.id), tool);
    if (waiting.length === 0)
      throw new GatelatchError("not_found", "No such change is waiting. `gatelatch pins` shows those that are.");
    const chosen = digest === undefined ? await ask(latest(waiting)) : matching(waiting, digest);
    for (const change of chosen) {
      await operator.acceptPin({ server: server.id, tool: change.tool, digest: change.digest });
      print(`Pinned the new definition of ${toolLabel(change)}.`);
    }
  });
}

export function forget(name: string, tool: string | undefined): Promise<void> {
  return operate(async (operator) => {
    const server = theOne(await operator.pins(), name);
    await operator.forgetPins(server.id, tool);
    if (tool !== undefined) print(`Forgot ${toolLabel({ ...server, tool })}. If it is listed again, it counts as new.`);
    else print(`Forgot the pins of ${plainly(server.server ?? server.run)}. What it lists next is pinned unread.`);
  });
}

function heading({ id, server, run, policy, projects, tools }: ServerPins): string {
  const count = (wanted: string) => tools.filter(({ state }) => state === wanted).length;
  const counts = [
    plural(tools.length, "tool"),
    count("changed") && `${count("changed")} changed`,
    count("late") && `${count("late")} new`,
  ];
  const place = visible(projects?.join(", ") || policy || `run ${run}`);
  return `${paint("bold", plainly(server ?? run))}  ${counts.filter(Boolean).join(", ")}  ${paint("dim", `${id}  ${place}`)}`;
}

/** Changes to one server, and the command that accepts exactly those. */
function review(changes: PinChange[]): string[] {
  const acceptable = changes.filter(({ cut }) => !cut);
  const command = acceptable[0] && `gatelatch pins accept ${acceptable[0].id} --digest ${digestOf(acceptable)}`;
  return [...changes.map((change) => changeLines(change).join("\n")), ...(command ? [paint("dim", command)] : [])];
}

function digestOf(changes: PinChange[]): string {
  const digests = changes.map(({ digest }) => digest).sort();
  return (digests.length === 1 ? digests.join() : sha256(digests.join())).slice(0, DIGEST_LENGTH);
}

/** The newest version of each tool that the server still lists. */
function latest(changes: PinChange[]): PinChange[] {
  return [...new Map(changes.filter(({ reverted }) => !reverted).map((change) => [change.tool, change])).values()];
}

function only(changes: PinChange[], tool: string | undefined): PinChange[] {
  return changes.filter((change) => tool === undefined || change.tool === tool);
}

function matching(waiting: PinChange[], digest: string): PinChange[] {
  const choices = [latest(waiting).filter(({ cut }) => !cut), ...waiting.map((change) => [change])];
  const chosen = choices.find((changes) => digestOf(changes) === digest.slice(0, DIGEST_LENGTH));
  if (chosen) return chosen;
  const message =
    "That digest is not of what waits now, so nothing was accepted. Read the change again with `gatelatch pins`.";
  throw new GatelatchError("refused", message);
}

async function ask(changes: PinChange[]): Promise<PinChange[]> {
  if (changes.length === 0)
    throw new GatelatchError(
      "not_found",
      "The server has gone back to its pinned tools, so there is nothing to accept.",
    );
  if (!hasTerminal()) {
    throw badUsage(
      "Add --digest with the digest that `gatelatch pins` printed, so that only what you read is accepted.",
    );
  }
  print(changes.map((change) => changeLines(change).join("\n")).join("\n\n"), "");
  if (await confirm(`Accept ${plural(changes.length, "change")}?`)) return changes.filter(({ cut }) => !cut);
  throw new GatelatchError("refused", "Nothing was accepted.");
}

function named(servers: ServerPins[], name: string): ServerPins[] {
  const byId = servers.filter(({ id }) => id === name);
  const found = byId.length > 0 ? byId : servers.filter(({ server, run }) => server === name || run === name);
  if (found.length > 0) return found;
  throw new GatelatchError(
    "not_found",
    `No pinned server is called \`${visible(name)}\`. \`gatelatch pins\` lists them.`,
  );
}

function theOne(servers: ServerPins[], name: string): ServerPins {
  const [first, ...others] = named(servers, name) as [ServerPins, ...ServerPins[]];
  if (others.length === 0) return first;
  throw badUsage(
    `${others.length + 1} pinned servers are called \`${visible(name)}\`. Give the id that \`gatelatch pins\` shows.`,
  );
}
