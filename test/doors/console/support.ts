import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { CLI } from "../../support/site.ts";

/** Starts a command that goes on running, and gives its first line of JSON. */
export async function startCommand(site, ...args) {
  const options = { env: site.env, cwd: site.workspace, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn(process.execPath, [CLI, ...args, "--json"], options);
  const exited = once(child, "exit");
  const stop = (signal = "SIGTERM") => child.kill(signal) && exited;
  onTestFinished(() => stop());
  const [line] = await once(createInterface(child.stdout), "line");
  return { ...JSON.parse(line), stop };
}

export const startConsole = (site) => startCommand(site, "console");

/** The console's API, as its page uses it. */
export function consoleClient(link) {
  const { origin, hash } = new URL(link);
  const client = {
    origin,
    code: hash.slice("#link=".length),
    token: undefined,
    send: (name, input = {}, headers = {}) =>
      fetch(`${origin}/console/api/${name}`, {
        method: "POST",
        body: JSON.stringify(input),
        headers: { ...(client.token && { authorization: `Bearer ${client.token}` }), ...headers },
      }),
    ask: async (name, input) => (await client.send(name, input)).json(),
    async signIn(proof = { link: client.code }) {
      client.token = (await client.ask("sign-in", proof)).token;
      return client;
    },
  };
  return client;
}
