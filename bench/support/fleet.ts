import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { plainEnvironment } from "./measure.ts";

export interface Setting {
  cli: string;
  folder: string;
  policy: string;
  /** The database's URL. */
  store: string;
}

/** A sidecar with a state folder of its own, as if on its own machine. */
export class FleetNode {
  url = "";
  private readonly setting: Setting;
  private readonly name: string;
  private child: ChildProcess | undefined;
  private exited: Promise<unknown> | undefined;

  constructor(setting: Setting, name: string) {
    this.setting = setting;
    this.name = name;
  }

  async start(): Promise<void> {
    const { cli, folder, policy, store } = this.setting;
    const child = spawn(process.execPath, [cli, "serve", "--policy", policy, "--port", "0", "--json"], {
      env: { ...plainEnvironment(join(folder, this.name)), GATELATCH_STORE: store },
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.child = child;
    this.exited = once(child, "exit");
    const [printed] = (await Promise.race([once(child.stdout, "data"), this.exited])) as [unknown];
    if (!Buffer.isBuffer(printed)) throw new Error(`The sidecar exited with ${printed}.`);
    this.url = JSON.parse(printed.toString().split("\n")[0] as string).url;
  }

  signal(signal: NodeJS.Signals): void {
    this.child?.kill(signal);
  }

  async kill(): Promise<void> {
    this.signal("SIGKILL");
    await this.exited;
  }
}

/** The nodes start together. */
export async function withFleet<Result>(
  setting: Setting,
  count: number,
  work: (nodes: FleetNode[]) => Promise<Result>,
): Promise<Result> {
  const nodes = Array.from({ length: count }, (_, index) => new FleetNode(setting, `node-${index}`));
  try {
    await Promise.all(nodes.map((node) => node.start()));
    return await work(nodes);
  } finally {
    await Promise.all(nodes.map((node) => node.kill()));
  }
}
