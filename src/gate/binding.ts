import { GatelatchError } from "../base/errors.ts";
import { adoptTerms, type Terms } from "../ledger/runs.ts";
import { type Lineage, lineageOf, policyOf } from "../ledger/standing.ts";
import type { PolicyOrigin } from "../ledger/tables.ts";
import type { Policy } from "../policy/policy.ts";
import type { Gatekeeper } from "./gatekeeper.ts";
import type { Level } from "./judged-call.ts";
import type { LivePolicy, LoadedPolicy } from "./live-policy.ts";
import type { Arrival } from "./run-gate.ts";

export function termsOf({ data }: Policy): Terms {
  const budgets = Object.entries(data.budgets).map(([name, { limit, per }]) => [name, { limit, per }]);
  return { ...data.run, budgets: Object.fromEntries(budgets) };
}

/** Entries for `SERVER/NAME` would silently miss the tools of a server that has no name. */
export function unnamedServerError({ namesServers }: Policy): GatelatchError | undefined {
  if (!namesServers) return undefined;
  const message = `${namesServers}: the policy names servers, so the proxy must be told which this is. Add \`--server NAME\`.`;
  return new GatelatchError("policy_invalid", message);
}

/** A server with no name is still a server, so the entries for a coding agent's own tools must not fit its tools. */
function forUnnamedServer(loaded: LoadedPolicy): LoadedPolicy {
  if (loaded.error) return loaded;
  const { policy } = loaded;
  const error = unnamedServerError(policy);
  if (error) return { error };
  return { ...loaded, policy: { ...policy, toolRule: (server, tool) => policy.toolRule(server ?? "", tool) } };
}

/** A policy that counts as a run's own for one gate, whatever the ledger has for that run. It sets no terms. */
export interface Bound {
  run: string;
  policy: PolicyOrigin;
}

interface Source {
  live: LivePolicy;
  /** The runs whose budgets it charges, and those of them whose terms it sets. */
  runs: Set<string>;
  governs: string[];
  loaded?: LoadedPolicy;
}

/** The policies that bind a run: its own and each ancestor's, which is why a child can only narrow. */
export class Binding {
  /** Where the ancestors' policies are read, nearest first. */
  readonly inherited: (PolicyOrigin | undefined)[];
  readonly bounds: readonly Bound[];
  private readonly own: Lineage[0];
  private readonly keeper: Gatekeeper;
  private readonly unnamedServer: boolean;
  private readonly sources: Source[];
  private levels: Level[] = [];
  private checkedFor: Arrival | undefined;

  constructor(keeper: Gatekeeper, lineage: Lineage, unnamedServer: boolean, bounds: readonly Bound[] = []) {
    this.own = lineage[0];
    this.inherited = lineage.slice(1).map(({ policy }) => policy);
    this.keeper = keeper;
    this.unnamedServer = unnamedServer;
    this.bounds = bounds;
    const sources = new Map<LivePolicy, Source>();
    const bind = ({ run, policy }: Bound) => {
      const live = keeper.policy(policy);
      const source: Source = sources.get(live) ?? { live, runs: new Set(), governs: [] };
      sources.set(live, source);
      source.runs.add(run);
      return source;
    };
    for (const run of lineage) {
      const policy = policyOf(run);
      if (policy) bind({ run: run.id, policy }).governs.push(run.id);
    }
    for (const bound of bounds) bind(bound);
    this.sources = [...sources.values()];
  }

  /** The policies as they stand. Unlike `current`, this changes no run's terms. */
  policies(): Promise<LoadedPolicy[]> {
    return Promise.all(this.sources.map(({ live }) => live.current()));
  }

  /** For when an ancestor has been joined under another policy. */
  async renewed(): Promise<Binding> {
    const [, ...ancestors] = await this.keeper.ledger.read((view) => lineageOf(view, this.own.id));
    return new Binding(this.keeper, [this.own, ...ancestors], this.unnamedServer, this.bounds);
  }

  /** The levels, unless a policy must be loaded first. Calls that arrived together share one look at the files. */
  ready(arrival?: Arrival): Level[] | undefined {
    if (arrival && arrival === this.checkedFor) return this.levels;
    for (const { live, loaded } of this.sources) if (!loaded || live.ready() !== loaded) return undefined;
    this.checkedFor = arrival;
    return this.levels;
  }

  /** The same list for as long as no policy changes. */
  async current(): Promise<Level[]> {
    const unchanged = this.ready();
    if (unchanged) return unchanged;
    const loads = await Promise.all(
      this.sources.map(async (source) => ({ source, loaded: await source.live.current() })),
    );
    await this.keeper.ledger.transact((tx, now) => {
      for (const { source, loaded } of loads) {
        if (loaded.error) continue;
        for (const run of source.governs) adoptTerms(tx, run, termsOf(loaded.policy), now);
      }
    });
    this.levels = loads.map(({ source, loaded }) => {
      source.loaded = loaded;
      return { loaded: this.unnamedServer ? forUnnamedServer(loaded) : loaded, runs: [...source.runs] };
    });
    return this.levels;
  }
}
