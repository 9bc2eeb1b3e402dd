import type { Decision } from "../../base/decision.ts";
import type { RunGate } from "../../gate/run-gate.ts";
import { Exchanges } from "./exchanges.ts";
import { KnownTools } from "./known-tools.ts";
import { Lane } from "./lane.ts";
import { OwnRequests } from "./own-requests.ts";
import { ToolList } from "./tool-list.ts";

export interface RelayOptions {
  gate: RunGate;
  /** The server's name in the policy. */
  server: string | undefined;
  /** The server starts relative paths at the client's first root, once it has been told any. */
  followRoots?: boolean | undefined;
  /** Each takes whole lines, with their newlines. */
  toServer(lines: Buffer[]): void;
  toClient(lines: Buffer[]): void;
  /** Told when a call starts to wait for a person. */
  onHold?(tool: string, decision: Decision): void;
  /** Told when a server's line goes on as other bytes. */
  onRewrite?(from: Buffer, to: Buffer): void;
}

/** What the two directions of one relay share. */
export class Link {
  readonly options: RelayOptions;
  readonly toServer: Lane;
  readonly toClient: Lane;
  readonly exchanges: Exchanges;
  readonly own: OwnRequests;
  readonly known: KnownTools;
  readonly tools: ToolList;
  /** Set when the run is over. */
  stopped: Decision | undefined;

  constructor(options: RelayOptions) {
    const { gate, server } = options;
    this.options = options;
    this.toServer = new Lane((lines) => {
      if (!this.stopped) options.toServer(lines);
    });
    this.toClient = new Lane(options.toClient);
    this.exchanges = new Exchanges(gate, this.toServer);
    this.own = new OwnRequests((bytes) => this.toServer.overtake(bytes));
    this.known = new KnownTools(gate, server, this.own);
    this.tools = new ToolList(gate, server, this.known, (bytes) => this.toClient.send(bytes));
  }
}
