import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { GatelatchError } from "../../base/errors.ts";

/** What the demo shows of its policy. */
export const RULES = `tools:                  # a tool that is not named here is denied
  read_notes: allow
  send_email: ask
  fetch_page: allow
paths:
  base: workspace
  write: [workspace]`;

/** The demo's own folder: policy, state, workspace and markers. Nothing outside it is touched. */
export class Stage {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "gatelatch-demo-")));
  readonly policy = join(this.folder, "gatelatch.yaml");
  readonly markers = join(this.folder, "markers");
  private readonly state = join(this.folder, "state");
  private readonly cli = realpathSync(process.argv[1] as string);
  /** Overrides whatever ledger the user's own environment names. */
  private readonly ownState = { GATELATCH_HOME: this.state, GATELATCH_STORE: "", GATELATCH_URL: "" };
  readonly env = { ...process.env, ...this.ownState, GATELATCH_DESKTOP: "off", GATELATCH_RUN: "" };

  constructor() {
    mkdirSync(this.markers);
    mkdirSync(join(this.folder, "workspace"));
    writeFileSync(this.policy, `version: 1\n${RULES}\napprovals: { wait: 0s }\n`);
  }

  /** Node's arguments for the proxy in front of the demo server. */
  proxyArgs(run: string): string[] {
    const server = [process.execPath, this.cli, "demo-server", this.markers];
    return [this.cli, "proxy", "--policy", this.policy, "--run", run, "--", ...server];
  }

  /** Runs an operator's command, as a person would in another terminal. */
  async operate(args: string[]): Promise<void> {
    await promisify(execFile)(process.execPath, [this.cli, ...args], { env: this.env }).catch(({ stderr }) => {
      throw new GatelatchError("refused", `The demo stopped at \`gatelatch ${args.join(" ")}\`. ${stderr}`.trim());
    });
  }

  countMarkers(): number {
    return readdirSync(this.markers).length;
  }

  /** Makes the folder ready for an editor, where a call can wait for a person. */
  keep(run: string) {
    const [config, launcher] = [join(this.folder, "mcp.json"), join(this.folder, "gatelatch.mjs")];
    const server = { command: process.execPath, args: this.proxyArgs(run), env: this.ownState };
    writeFileSync(this.policy, `version: 1\n${RULES}\n`);
    writeFileSync(config, `${JSON.stringify({ mcpServers: { "gatelatch-demo": server } }, null, 2)}\n`);
    const script = [
      "// `gatelatch`, on this demo's state.",
      `Object.assign(process.env, ${JSON.stringify(this.ownState)});`,
      `process.argv[1] = ${JSON.stringify(this.cli)};`,
      `await import(${JSON.stringify(pathToFileURL(this.cli).href)});`,
    ];
    writeFileSync(launcher, `${script.join("\n")}\n`);
    return { folder: this.folder, config, launcher, run, policy: this.policy, markers: this.markers };
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export type Kept = ReturnType<Stage["keep"]>;
