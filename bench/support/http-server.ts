import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export interface HttpServer {
  url: string;
  stop(): Promise<unknown>;
}

/** Starts a command, with a free loopback port in place of `{port}`, and waits until it listens. */
export async function startOnFreePort(words: string[], env: NodeJS.ProcessEnv): Promise<HttpServer> {
  const placeholder = createServer().listen(0, "127.0.0.1");
  await once(placeholder, "listening");
  const { port } = placeholder.address() as AddressInfo;
  await once(placeholder.close(), "close");

  const [command = "", ...args] = words.map((word) => word.replaceAll("{port}", String(port)));
  const child = spawn(command, args, { env, stdio: ["pipe", "ignore", "ignore"] });
  const exited = once(child, "exit");
  while (!(await isListening(port))) {
    if (child.exitCode !== null) throw new Error(`\`${words.join(" ")}\` exited with ${child.exitCode}.`);
    await sleep(20);
  }
  return {
    url: `http://127.0.0.1:${port}/mcp`,
    stop() {
      child.kill();
      return exited;
    },
  };
}

async function isListening(port: number): Promise<boolean> {
  const probe = connect(port, "127.0.0.1");
  const connected = await once(probe, "connect").catch(() => undefined);
  probe.destroy();
  return connected !== undefined;
}
