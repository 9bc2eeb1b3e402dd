import { decide } from "../../../src/base/decision.ts";
import { inspect } from "../../../src/engine/inspect.ts";
import { memoryDisk } from "../../../src/engine/paths/memory-disk.ts";
import { surveyDisk } from "../../../src/engine/paths/survey.ts";
import { policyOf } from "../../support/policy.ts";

const inWorkspace = (names) => names.split(" ").map((name) => `/top/ws/${name}`);

export const DISK = {
  files: [
    ...inWorkspace("gatelatch.yaml src/a.ts out/old.txt .env .env.example api/.env key.pem .git/config .git/hooks/"),
    ...["/top/outside/private.txt", "/top/outside/deep/b.txt", "/home/user/.ssh/id_ed25519", "/etc/passwd", "/tmp/"],
  ],
  links: {
    "/top/ws/out/away": "../../outside",
    "/top/ws/out/far": "../../outside/deep",
    "/top/ws/out/dangling": "../../outside/new.txt",
    "/top/ws/near": "src",
    "/top/ws/settings": ".env",
  },
};

const overTheWire = (value) => JSON.parse(JSON.stringify(value));

/** Judges calls under the `coding-agent` preset in `/top/ws`. Every name resolves to one public address. */
export async function gateWith(settings = {}, table = {}) {
  const paths = { write: ["."], deny: ["**/*.pem"] };
  const policy = await policyOf({ extends: "coding-agent", paths, ...settings }, "/top/ws");
  const disk = memoryDisk({ ...DISK, ...table, files: [...DISK.files, ...(table.files ?? [])] });
  const call = (tool, args, where = { cwd: "/top/ws" }) => {
    const inspection = inspect(policy, { tool, args, ...where });
    const needs = overTheWire(inspection.needs);
    const {
      findings,
      labels = [],
      needsEarlier = [],
      milestones = [],
    } = inspection.judge({
      disk: needs.disk && overTheWire(surveyDisk(needs.disk, disk, [{ kind: "state", path: "~/state" }])),
      hosts: Object.fromEntries((needs.hosts ?? []).map((name) => [name, ["93.184.215.14"]])),
    });
    const codes = [...new Set(findings.map(({ code }) => code))].sort();
    const { verdict } = decide(findings);
    return {
      verdict,
      findings,
      labels: labels
        .map(({ label }) => label)
        .sort()
        .join(" "),
      needs: needsEarlier.map(({ milestone }) => milestone),
      milestones,
      summary: [verdict, ...codes].join(" "),
      text: findings.map(({ message }) => message).join("\n"),
    };
  };
  return { call, sh: (command, where) => call("shell", { command }, where) };
}
