import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { desktopProgram } from "../../../src/gate/notify/desktop.ts";
import { startProxy } from "../../support/mcp.ts";
import { createSite, until } from "../../support/site.ts";
import { ASKING, recorder } from "./support.ts";

const AWKWARD = '-u <b>é日</b> \\074i> "$(id)" &';
const hasDbus = ["dbus-daemon", "dbus-monitor", "notify-send"].every((name) => !spawnSync(name, ["--help"]).error);

/** Makes one request through a proxy whose session folder is the site's own, and gives its stderr. */
async function ask(site, env) {
  const client = startProxy(site, { env: { GATELATCH_DESKTOP: "", XDG_RUNTIME_DIR: site.root, ...env } });
  await client.call("write", { note: AWKWARD });
  await client.close();
  return client.stderr;
}

describe.skipIf(process.platform !== "linux")("on Linux", () => {
  function createDesktop(notify = {}) {
    const site = createSite({ ...ASKING, notify });
    writeFileSync(join(site.root, "bus"), "");
    return { site, program: recorder(site, "notify-send") };
  }

  test("the session bus is found with no DISPLAY or D-Bus variable", async () => {
    const { site, program } = createDesktop();
    expect(await ask(site, { PATH: program.folder })).toBe("");
    expect(program.runs()).toMatchObject([{ env: { DBUS_SESSION_BUS_ADDRESS: `unix:path=${site.root}/bus` } }]);
    expect(program.runs()[0].args.at(-1)).toContain('-u &lt;b&gt;é日&lt;/b&gt; \\\\074i&gt; "$(id)" &amp;');
    expect(program.runs()[0].args.slice(-3, -1)).toEqual(["--", "Gatelatch: a call needs approval"]);
  });

  test.each([
    [{ desktop: false }, {}],
    [{ desktop: true }, { GATELATCH_DESKTOP: "off" }],
    [{}, { XDG_RUNTIME_DIR: "/nonexistent" }],
  ])("nothing is raised under %j and %j", async (notify, env) => {
    const { site, program } = createDesktop(notify);
    expect([await ask(site, { PATH: program.folder, ...env }), program.runs()]).toEqual(["", []]);
  });

  test("a missing notify-send is reported only where a desktop is expected", async () => {
    const [server, desk] = [createDesktop().site, createDesktop({ desktop: true }).site];
    expect(await ask(server, { PATH: server.workspace })).toBe("");
    expect(await ask(desk, { PATH: desk.workspace })).toContain("`notify-send` was not found");
  });

  test("the demo raises nothing", async () => {
    const { site, program } = createDesktop();
    const env = { ...site.env, GATELATCH_DESKTOP: "", XDG_RUNTIME_DIR: site.root, PATH: program.folder };
    expect([(await site.run(["demo"], { env })).code, program.runs()]).toEqual([0, []]);
  });

  test.skipIf(!hasDbus)("the real notify-send reaches a private bus", async () => {
    const site = createSite(ASKING);
    const [address, config] = [`unix:path=${site.root}/bus`, join(site.root, "bus.conf")];
    const open = '<allow send_destination="*"/><allow receive_sender="*"/><allow eavesdrop="true"/><allow own="*"/>';
    writeFileSync(
      config,
      `<busconfig><listen>${address}</listen><policy context="default">${open}</policy></busconfig>`,
    );
    const start = async (command, args) => {
      const child = spawn(command, args, { env: site.env, stdio: ["ignore", "pipe", "ignore"] });
      onTestFinished(() => void child.kill());
      await once(child.stdout.setEncoding("utf8"), "data");
      return child;
    };
    await start("dbus-daemon", [`--config-file=${config}`, "--print-address"]);
    let traffic = "";
    (await start("dbus-monitor", ["--address", address])).stdout.on("data", (text) => {
      traffic += text;
    });
    // Nothing on this bus shows notifications, as on a server, and that is no failure.
    expect(await ask(site, {})).toBe("");
    await until(() => traffic.includes("org.freedesktop.Notifications"));
  });
});

test("on macOS and Windows the text is never part of the script", () => {
  const notice = { count: 1, requests: [{ id: "1", run: "agent", tool: "write", summary: AWKWARD, reasons: [] }] };
  const mac = desktopProgram("darwin", notice).words;
  expect(mac.slice(mac.indexOf("--") + 1)).toEqual([expect.any(String), expect.stringContaining(AWKWARD)]);
  const windows = desktopProgram("win32", notice);
  expect(windows.env.NOTICE_BODY).toContain(AWKWARD);
  expect([...mac.slice(0, -1), ...windows.words].join()).not.toContain("$(id)");
});
