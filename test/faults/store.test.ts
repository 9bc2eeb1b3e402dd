import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../support/gate.ts";
import { createSite, until } from "../support/site.ts";
import { createDoors, GONE, issueToken, unrecorded } from "./doors.ts";

// test/stores/damage.test.ts has every kind of damage. These go through real processes, and judge by effects.

const UNAVAILABLE = "store_unavailable";
const LASTING = ["proxy", "library", "sidecar"];

/** Three doors that stay open, and a new hook for each call. */
async function createScene(prepare = (_site) => {}) {
  const site = createSite({ tools: { work: "allow" }, run: { halt: "off" } });
  prepare(site);
  const doors = createDoors(site, { token: await issueToken(site) });
  const lasting = LASTING.map((name) => doors.open[name]());
  let marks = 0;
  const call = (door) => door.call("work", { mark: `mark-${marks++}` });
  const scene = {
    site,
    lasting,
    call,
    file: (suffix = "") => join(site.state, `ledger.db${suffix}`),
    callAll: () => Promise.all([...lasting, doors.open.hook()].map(call)),
    async expectNoEffect(work) {
      const before = doors.effects().length;
      await work();
      expect(doors.effects()).toHaveLength(before);
    },
    /** Whatever starts now stops with a message. A sidecar may stay up, to refuse calls. */
    async expectNoStart(message) {
      const fresh = [...LASTING, "hook"].map((name) => doors.open[name]());
      const [command, ...said] = await Promise.all([site.run(["kill", "agent"]), ...fresh.map(call)]);
      expect(command).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
      for (const each of said) expect([GONE, UNAVAILABLE, "refused"]).toContain(each);
      for (const [index, { stderr }] of fresh.entries())
        if (said[index] !== UNAVAILABLE) expect(stderr).toMatch(message);
    },
    async stop() {
      for (const { child } of lasting) child.kill();
      await Promise.all(lasting.map(({ exited }) => exited));
    },
    async expectWhole() {
      expect(unrecorded(doors.effects(), await site.rows("log"))).toEqual([]);
      expect(await site.rows("verify")).toMatchObject([{ ok: true }]);
    },
  };
  expect(await scene.callAll()).toEqual(all("allow"));
  return scene;
}

const all = (said) => Array(4).fill(said);
const refused = expect.stringMatching(/^(store_unavailable|refused)$/);

function mountDisk(site, skip) {
  fs.mkdirSync(site.state);
  const { status } = spawnSync("mount", ["-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs", site.state]);
  if (status !== 0) skip("It takes root to mount a small disk.");
  onTestFinished(() => void execFileSync("umount", ["--lazy", site.state]));
}

describe.runIf(process.platform === "linux")("a disk", () => {
  test("that fills refuses calls, and the same processes go on when there is room", async ({ skip }) => {
    const scene = await createScene((site) => mountDisk(site, skip));
    const filler = join(scene.site.state, "filler");
    expect(() => fs.writeFileSync(filler, Buffer.alloc(4 << 20))).toThrow(/ENOSPC/);
    // The log has some room of its own.
    for (const door of scene.lasting) await until(async () => (await scene.call(door)) !== "allow");
    await scene.expectNoEffect(async () => {
      expect(await scene.callAll()).toEqual(all(refused));
      await scene.expectNoStart(/free space/);
    });
    fs.rmSync(filler);
    expect(await scene.callAll()).toEqual(all("allow"));
    await scene.expectWhole();
  });

  test("that the ledger itself fills loses nothing, though every process then ends", async ({ skip }) => {
    const scene = await createScene((site) => mountDisk(site, skip));
    const fill = async (door) => {
      while ((await scene.call(door)) === "allow");
    };
    await Promise.all(scene.lasting.map(fill));
    await scene.stop();
    execFileSync("mount", ["-o", "remount,size=16m", scene.site.state]);
    await scene.expectWhole();
  });

  test("that is read-only starts nothing", async ({ skip }) => {
    const scene = await createScene((site) => mountDisk(site, skip));
    await scene.stop();
    execFileSync("mount", ["-o", "remount,ro", scene.site.state]);
    await scene.expectNoEffect(() => scene.expectNoStart(/writable/));
    execFileSync("mount", ["-o", "remount,rw", scene.site.state]);
    await scene.expectWhole();
  });

  test("that stops taking writes under open files refuses calls until it takes them again", async () => {
    const scene = await createScene();
    const limit = (size) => {
      for (const { child } of scene.lasting) execFileSync("prlimit", [`--pid=${child.pid}`, `--fsize=${size}:`]);
    };
    limit(0);
    await scene.expectNoEffect(async () => {
      expect(await Promise.all(scene.lasting.map(scene.call))).toEqual(LASTING.map(() => UNAVAILABLE));
    });
    limit("unlimited");
    expect(await scene.callAll()).toEqual(all("allow"));
    await scene.expectWhole();
  });
});

test("a lock that another program keeps is a refusal at every door, until it is released", async () => {
  const scene = await createScene();
  const other = openDatabase(scene.site.state);
  other.exec("PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE");
  await scene.expectNoEffect(async () => {
    const [said] = await Promise.all([scene.callAll(), scene.expectNoStart(/holds its lock/)]);
    expect(said).toEqual(all(refused));
  });
  other.exec("COMMIT");
  expect(await scene.callAll()).toEqual(all("allow"));
  await scene.expectWhole();
});

test.for([
  ["cut short", ({ file }) => fs.truncateSync(file(), 1000)],
  ["deleted", ({ file }) => fs.rmSync(file())],
])("a ledger that is %s stops every door, open or new", async ([, harm]) => {
  const scene = await createScene();
  harm(scene);
  await scene.expectNoEffect(async () => {
    expect(await scene.callAll()).toEqual(all(refused));
    await scene.expectNoStart(/move that folder aside/);
  });
});

test("an index that is emptied under open doors stops them", async () => {
  const scene = await createScene();
  fs.truncateSync(scene.file("-shm"));
  const harmedAt = performance.now();
  await until(() => performance.now() - harmedAt > 10);
  await scene.expectNoEffect(async () => {
    // The index is mapped into memory, so a process that was using it at that moment is ended by the system.
    for (const said of await Promise.all(scene.lasting.map(scene.call))) expect([UNAVAILABLE, GONE]).toContain(said);
  });
});
