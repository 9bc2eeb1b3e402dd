import { CODE, digest, fill, madeUpKey, PROSE } from "./texts.ts";

export interface Call {
  tool: string;
  args: Record<string, unknown>;
}

/** `count` makes each call differ. `size` is how many items it holds, each of about 100 bytes at most. */
type Maker = (count: number, size: number) => Call;

export interface Workload {
  feature: string;
  /** The least that a policy must say. */
  settings: { tools?: object; [key: string]: unknown };
  passes: Maker;
  /** A call that the feature denies, or whose result it masks. */
  caught: Maker;
  /** What a door must have for the feature to apply. */
  needs?: "listing" | "results" | "history";
  /** Calls that must come first. */
  earlier?: Call[];
}

const list = <Item>(size: number, item: (index: number) => Item) => Array.from({ length: size }, (_, at) => item(at));
const prose = (count: number, size: number) => `${count} ${fill(PROSE, size * 100)}`;
const code = (count: number, size: number) => `// commit ${digest(count).slice(0, 40)}\n${fill(CODE, size * 100)}`;
const files = (count: number, size: number) => list(size, (at) => `src/part-${at % 7}/file-${count}-${at}.ts`);
const lines = (count: number, size: number) => list(size, (at) => ({ item: `Part ${count}-${at}`, price: 1 + at }));
/** Addresses that are kept for documentation. They are only ever judged. */
const urls = (count: number, size: number) => list(size, (at) => `https://203.0.113.${at % 50}/items/${count}/${at}`);

const COMMANDS = [
  "git status --short",
  "grep -n TODO src/# | head -20",
  "cat src/# > out/#",
  "npm test 2>&1 | tail -5",
];
const commands = (count: number, size: number) =>
  list(size, (at) => COMMANDS[(count + at) % COMMANDS.length]?.replaceAll("#", `file-${count}-${at}.ts`));

const LINES = {
  type: "array",
  items: { type: "object", properties: { item: { type: "string" }, price: { type: "integer", minimum: 1 } } },
};

export const WORKLOADS: Workload[] = [
  {
    feature: "plain",
    settings: { tools: { echo: "allow" } },
    passes: (count, size) => ({ tool: "echo", args: { text: prose(count, size) } }),
    caught: (count, size) => ({ tool: "drop", args: { text: prose(count, size) } }),
  },
  {
    feature: "paths",
    settings: { tools: { save: "allow" }, paths: { write: ["."], base: "." } },
    passes: (count, size) => ({ tool: "save", args: { paths: files(count, size) } }),
    caught: (count, size) => ({ tool: "save", args: { paths: [...files(count, size - 1), `../${count}.txt`] } }),
  },
  {
    feature: "hosts",
    settings: { tools: { visit: "allow" }, network: { allow: ["203.0.113.0/24"], private: ["203.0.113.0/24"] } },
    passes: (count, size) => ({ tool: "visit", args: { urls: urls(count, size) } }),
    caught: (count, size) => ({ tool: "visit", args: { urls: [...urls(count, size - 1), "https://198.51.100.1/"] } }),
  },
  {
    feature: "secrets",
    settings: { tools: { note: "allow" } },
    passes: (count, size) => ({ tool: "note", args: { text: code(count, size) } }),
    caught: (count, size) => ({ tool: "note", args: { text: `${code(count, size)} ${madeUpKey(count)}` } }),
  },
  {
    feature: "shell",
    settings: {
      extends: ["coding-agent"],
      tools: { run: { action: "allow", roles: { command: "shell" } } },
      paths: { write: ["."], base: "." },
      shell: { allow: ["npm test"] },
    },
    passes: (count, size) => ({ tool: "run", args: { command: commands(count, size).join("\n") } }),
    caught: (count, size) => ({ tool: "run", args: { command: [...commands(count, size), "cat .env"].join("\n") } }),
  },
  {
    feature: "rules",
    settings: {
      tools: {
        order: {
          action: "allow",
          args: { currency: { enum: ["GBP", "EUR"] }, lines: LINES },
          rules: [{ when: "args.lines.exists(l, l.price > 1000000) || args.currency != 'GBP'", action: "deny" }],
        },
      },
    },
    passes: (count, size) => ({ tool: "order", args: { currency: "GBP", lines: lines(count, size) } }),
    caught: (count, size) => ({ tool: "order", args: { currency: "EUR", lines: lines(count, size) } }),
  },
  {
    feature: "budgets",
    settings: {
      tools: { pay: { action: "allow", spend: { daily: "args.fee + args.lines.map(l, l.price).sum()" } } },
      budgets: { daily: { limit: 1e14, per: "day" } },
    },
    passes: (count, size) => ({ tool: "pay", args: { fee: 5, lines: lines(count, size) } }),
    caught: (count, size) => ({ tool: "pay", args: { fee: 2e14, lines: lines(count, size) } }),
  },
  {
    feature: "pins",
    needs: "listing",
    settings: { tools: { quote: "allow" } },
    passes: (count, size) => ({ tool: "quote", args: { lines: lines(count, size) } }),
    caught: (count, size) => ({ tool: "quote", args: { lines: lines(count, size), extra: true } }),
  },
  {
    feature: "masking",
    needs: "results",
    settings: { tools: { recite: { action: "allow", secrets: "off" } } },
    passes: (count, size) => ({ tool: "recite", args: { text: code(count, size) } }),
    caught: (count, size) => ({ tool: "recite", args: { text: `${code(count, size)} ${madeUpKey(count)}` } }),
  },
  {
    feature: "flows",
    needs: "history",
    settings: {
      flows: "deny",
      tools: {
        inbox: { action: "allow", labels: ["private", "untrusted"] },
        mail: { action: "allow", labels: ["outbound"] },
      },
    },
    earlier: [{ tool: "inbox", args: {} }],
    passes: (count, size) => ({ tool: "inbox", args: { text: prose(count, size) } }),
    caught: (count, size) => ({ tool: "mail", args: { text: prose(count, size) } }),
  },
];

export const CALLED = [...new Set(WORKLOADS.flatMap(({ passes, caught }) => [passes(0, 1).tool, caught(0, 1).tool]))];

/** What a server lists. */
export const TOOLS = CALLED.map((name) => ({
  name,
  inputSchema: { type: "object", ...(name === "quote" && { properties: { lines: LINES } }) },
}));

/** Refusals in a row would otherwise pause the run, and the pause would be timed. */
export const policyText = (settings: object) => JSON.stringify({ version: 1, run: { halt: "off" }, ...settings });

/** Every workload's settings and every preset, among many entries that no call matches. */
export function fullSettings(entries = 200): object {
  const all = Object.assign({}, ...WORKLOADS.map(({ settings }) => settings));
  const others = list(entries, (at) => (at % 10 ? [`tool_${at}`, "allow"] : [`other_${at}_*`, "ask"]));
  const some = (entry: (at: number) => string) => list(entries / 20, entry);
  return {
    ...all,
    default: "deny",
    extends: ["coding-agent", "filesystem", "github", "playwright"],
    tools: Object.assign(Object.fromEntries(others), ...WORKLOADS.map(({ settings }) => settings.tools)),
    paths: { ...all.paths, deny: some((at) => (at % 2 ? `**/*.kept${at}` : `vault/${at}`)), private: ["notes"] },
    network: { ...all.network, deny: some((at) => `*.rival-${at}.example`) },
    shell: { ...all.shell, deny: some((at) => `deploy-${at} --force`) },
  };
}
