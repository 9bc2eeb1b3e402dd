import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { decisionOf, lineClient, refusalOf, startProxy } from "../../support/mcp.ts";
import { hasPty, inTerminal, shellWords } from "../../support/pty.ts";
import { CLI, createSite, until } from "../../support/site.ts";

const ASKING = { tools: { write: "ask" }, approvals: { wait: "1m" } };
const WATCH = shellWords([process.execPath, CLI, "watch"]);
const CAN_ANSWER = "\x1b[1ma\x1b[22m approve once";

function startWatch(site, line = `exec ${WATCH}`) {
  const terminal = inTerminal(site, line);
  const screen = () => terminal.output.slice(terminal.output.lastIndexOf("\x1b[1H"));
  const shows = (...texts) => until(() => texts.every((text) => screen().includes(text)));
  return Object.assign(terminal, { shows });
}

describe.skipIf(!hasPty)("in a terminal", () => {
  test("calls appear as they come, and each key has its effect", async () => {
    const site = createSite(ASKING);
    const [client, watch] = [startProxy(site), startWatch(site)];
    await watch.shows("Nothing is waiting");
    const answer = async (note, ...steps) => {
      const reply = client.call("write", { note });
      await watch.shows(note.slice(0, 5), CAN_ANSWER);
      for (const [keys, shown] of steps) {
        watch.type(keys);
        await watch.shows(shown);
      }
      return reply;
    };
    await answer("first\x1b]0;title\x07", ["a", "Approved"]);
    expect(watch.output).not.toContain("\x1b]0;");
    const rejected = await answer("second", ["r", "Reason for"], ["not a way", "not a way_"], ["\r", "Rejected"]);
    expect(decisionOf(rejected).violations[0].message).toContain("not a way");
    await answer("third", ["w", "Granted"]);
    await site.ok("revoke", (await site.rows("status"))[0].grants[0].id);
    expect(refusalOf(await answer("fourth", ["K", "for good?"], ["y", "Killed"]))).toContain("killed");
    expect(client.server.effects().map(({ args }) => args.note.slice(0, 5))).toEqual(["first", "third"]);
  });

  test("typed-ahead and pasted keys approve nothing", async () => {
    const site = createSite(ASKING);
    const client = startProxy(site);
    void client.call("write");
    const { id } = await site.nextRequest();
    const watch = startWatch(site);
    watch.type("a");
    for (const pasted of ["aa", "\x1b[200~a\x1b[201~"]) {
      await watch.shows(CAN_ANSWER);
      const before = watch.output.length;
      watch.type(pasted);
      await until(() => watch.output.slice(before).includes("\x1b[2ma approve once"));
      await watch.shows("Pasted or typed-ahead");
    }
    expect([(await site.nextRequest()).id, client.server.effects()]).toEqual([id, []]);
  });

  test.each(["q", "\x03", "SIGTERM", "SIGHUP", "SIGQUIT"])("%j leaves the terminal as it was", async (ending) => {
    const site = createSite();
    const watch = startWatch(site, `stty -g >before; sh -c 'echo $$ >pid; exec "$@"' - ${WATCH}; stty -g >after`);
    const read = (name) => readFileSync(join(site.workspace, name), "utf8");
    await watch.shows("Nothing is waiting");
    if (ending.startsWith("SIG")) process.kill(Number(read("pid")), ending);
    else watch.type(ending);
    await watch.exited;
    expect(read("after")).toBe(read("before"));
    expect(watch.output.endsWith("\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l")).toBe(true);
  });
});

test("without a terminal it asks nothing, and --json gives each request once", async () => {
  const site = createSite({ ...ASKING, approvals: { wait: "0s" } });
  const client = startProxy(site);
  await client.call("write", { index: 1 });
  expect(await site.run(["watch"], { input: "a" })).toMatchObject({ code: 2, stdout: "" });
  const watch = lineClient(process.execPath, [CLI, "watch", "--json"], { env: site.env });
  watch.write("a");
  await until(() => watch.messages.length === 1);
  await client.call("write", { index: 2 });
  await until(() => watch.messages.length > 1);
  expect(watch.messages.map(({ args }) => args.index)).toEqual([1, 2]);
  expect(await site.rows("pending")).toHaveLength(2);
});
