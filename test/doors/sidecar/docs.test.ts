import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startServe } from "../../support/sidecar.ts";
import { createSite } from "../../support/site.ts";

const page = readFileSync(new URL("../../../docs/sidecar.md", import.meta.url), "utf8");
const block = (language, start = "") => new RegExp(`\`\`\`${language}\n(${start}.*?)\`\`\``, "s").exec(page)[1];
const marked = (code, mark) => code.split("\n").flatMap((line) => line.split(`# ${mark} `)[1] ?? []);

test("the manual's curl and Python do what it says", async () => {
  const site = createSite(block("yaml"));
  await site.ok(...block("sh").split("\n")[0].split(" ").slice(1));
  const { url } = await startServe(site);
  const run = (command, code) => {
    const env = { PATH: process.env.PATH, HOME: site.env.HOME, PYTHONUTF8: "1" };
    return spawnSync(command, ["-c", code.replace("http://127.0.0.1:7468", url)], {
      cwd: site.workspace,
      env,
      encoding: "utf8",
    });
  };

  const curl = block("sh", "curl");
  expect([run("sh", curl).stdout]).toEqual(marked(curl, "→"));
  const python = block("python");
  const { stdout, stderr } = run("python3", python);
  expect(stdout.trim().split("\n")).toEqual(marked(python, "→"));
  expect(stderr.trim().split("\n").slice(-1)).toEqual(marked(python, "✗"));
  const guarded = block("python", "def post");
  const whole = run("python3", python.slice(0, python.indexOf("def admit")) + guarded);
  expect([whole.stderr, ...whole.stdout.trim().split("\n")]).toEqual(["", ...marked(guarded, "→")]);
});
