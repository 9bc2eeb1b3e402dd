import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createProgram } from "../src/cli/program.ts";
import { needProgram } from "./support/programs.ts";
import { createSite } from "./support/site.ts";

const [dockerfile, composeText, unit] = ["Dockerfile", "compose.yaml", "gatelatch.service"].map((name) =>
  readFileSync(`deploy/${name}`, "utf8"),
);
const compose = parse(composeText);

/** The options that `serve` would be given by these words. */
function optionsOf([command, ...words]) {
  const serve = createProgram().commands.find((each) => each.name() === command);
  expect(serve.parseOptions(words)).toEqual({ operands: [], unknown: [] });
  return serve.opts();
}

test("the image runs as its own user, over TLS, and probes the port that it offers", () => {
  const options = optionsOf(JSON.parse(/^CMD (\[.*?\])$/ms.exec(dockerfile)[1].replaceAll("\\\n", "")));
  expect(options).toMatchObject({ tlsCert: expect.any(String), monitor: "0.0.0.0:7469" });
  expect(dockerfile).toMatch(/^USER [1-9]\d*:[1-9]\d*$/m);
  expect(dockerfile).toMatch(/^HEALTHCHECK .*\n.*127\.0\.0\.1:7469\/readyz/m);
});

test("Compose has no password of its own, and offers plain HTTP on loopback alone", () => {
  const { gatelatch, postgres } = compose.services;
  expect(optionsOf(gatelatch.command.split(" "))).toMatchObject({ unsafePlainHttp: true, monitor: "0.0.0.0:7469" });
  expect(gatelatch.ports.filter((port) => !port.startsWith("127.0.0.1:"))).toEqual([]);
  expect(postgres.ports).toBeUndefined();
  expect(gatelatch.environment.PGPASSWORD).toMatch(/^\$\{POSTGRES_PASSWORD:\?/);
  expect(postgres.environment.POSTGRES_PASSWORD).toBe(gatelatch.environment.PGPASSWORD);
});

test("the policy that they start with lets nothing through unasked", async () => {
  const site = createSite(readFileSync("deploy/policy/gatelatch.yaml", "utf8"));
  const { stdout } = await site.run(["check", "--json", "-"], { input: '{"name": "pay", "arguments": {}}' });
  expect(JSON.parse(stdout).verdict).toBe("ask");
});

test("the unit runs as its own user, on loopback", () => {
  expect(optionsOf(/^ExecStart=.* gatelatch (serve .*)$/m.exec(unit)[1].split(" "))).not.toHaveProperty("host");
  expect(unit).toMatch(/^User=gatelatch$/m);
});

test("systemd finds no fault in the unit", (context) => {
  needProgram(context, "systemd-analyze --version");
  const { status, stderr } = spawnSync("systemd-analyze", ["verify", "deploy/gatelatch.service"], { encoding: "utf8" });
  expect([status, stderr]).toEqual([0, expect.not.stringContaining("gatelatch")]);
});

test("Compose accepts the file", (context) => {
  const [program, ...words] = needProgram(context, "docker compose version", "docker-compose version");
  const env = { ...process.env, POSTGRES_PASSWORD: "only-for-this-check" };
  const services = execFileSync(program, [...words, "-f", "deploy/compose.yaml", "config", "--services"], { env });
  expect(services.toString().trim().split("\n").sort()).toEqual(["gatelatch", "postgres"]);
});
