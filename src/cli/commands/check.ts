import { realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import type { Call } from "../../base/call.ts";
import { type Decision, decide, VERDICTS } from "../../base/decision.ts";
import { badUsage } from "../../base/errors.ts";
import { type JsonRecord, lineCounter, splitRecords } from "../../base/json/records.ts";
import { childSpans, type Span } from "../../base/json/scan.ts";
import { readCall } from "../../base/read-call.ts";
import { plural } from "../../base/text.ts";
import { maskAndAbridge } from "../../gate/abridge.ts";
import { systemResolver, tableResolver } from "../../gate/dns.ts";
import { type Trial, tryCall } from "../../gate/dry-run.ts";
import { stateFolder } from "../../gate/home.ts";
import { LivePolicy } from "../../gate/live-policy.ts";
import { jsonLine, paintVerdict, print, printPaced, toolLabel, violationLine } from "../output.ts";
import { policyPath, projectFolder } from "../places.ts";
import { inputName, readHosts, readInput } from "./authoring/input.ts";

interface CheckOptions {
  policy: string;
  project?: string;
  hosts?: string;
  json?: boolean;
}

const LINES_PER_WRITE = 256;

export async function check(path: string, options: CheckOptions, command: Command): Promise<void> {
  const { policy, project, hosts, json } = options;
  if (/^\s*[{[]\s*["{]/.test(path))
    throw badUsage("`check` reads calls from a file, or from a pipe: echo '{…}' | gatelatch check -");
  if (path === "-" && process.stdin.isTTY) console.error("Type calls as JSON, then end the input with Ctrl-D.");
  const text = await readInput(path);
  const listed = splitRecords(text);
  const bundle = listed.length === 1 ? readBundle(text, path) : undefined;
  if (!bundle && /\.ya?ml$/i.test(path)) {
    throw badUsage(`\`check\` takes calls, as JSON. To check a policy, run \`gatelatch test --policy ${path}\`.`);
  }
  if (bundle && command.getOptionValueSource("policy") !== "default") {
    throw badUsage(`${inputName(path)} holds a policy of its own. Leave out --policy, or give only the request.`);
  }
  const origin = bundle?.policy ?? { path: policyPath(policy) };
  const loaded = await new LivePolicy({ ...origin, projects: [projectFolder(project)] }).good();
  const resolver = hosts === undefined ? systemResolver() : tableResolver(await readHosts(hosts));
  const surroundings = { resolver, home: stateFolder() };
  const records = bundle?.records ?? listed;
  if (records.length === 0) {
    throw badUsage(`There is no call in ${inputName(path)}. One looks like {"name": "pay", "arguments": {}}.`);
  }

  const counts = { allow: 0, ask: 0, deny: 0 };
  const lines: string[] = [];
  for (const record of records) {
    const call = readCall(record);
    const decision = "verdict" in call ? call : decideAfresh(await tryCall([loaded], call, surroundings));
    counts[decision.verdict]++;
    if (json) lines.push(jsonLine(decision));
    else lines.push(describe(record, "verdict" in call ? undefined : call, decision));
    if (lines.length >= LINES_PER_WRITE) await printPaced(lines.splice(0));
  }
  await printPaced(lines);
  if (!json && records.length > 1) {
    print(`${plural(records.length, "call")}: ${VERDICTS.map((name) => `${counts[name]} ${name}`).join(", ")}.`);
  }
  process.exitCode = counts.allow === records.length ? 0 : 1;
}

/** In a new run, nothing has succeeded yet. */
const decideAfresh = ({ findings, unmet }: Trial) => decide([...findings, ...unmet]);

function describe({ line }: JsonRecord, call: Call | undefined, { verdict, violations }: Decision): string {
  const label = call ? maskAndAbridge(toolLabel(call)) : "(unreadable)";
  const reasons = violations.map((violation) => `      ${violationLine(violation)}`);
  return [`${paintVerdict(verdict)} ${label} (line ${line})`, ...reasons].join("\n");
}

/** The parts of `{ "policy": …, "request": … }`. A faulty request is refused as any other call is. */
function readBundle(text: string, path: string) {
  const members = childSpans(text);
  const [policy, request] = ["policy", "request"].map((name) => members.find(({ key }) => key === name));
  if (!policy || !request) return undefined;
  const problem = (what: string) => badUsage(`${inputName(path)} ${what}.`);
  let value: unknown;
  try {
    value = JSON.parse(text).policy;
  } catch {
    throw problem("is not valid JSON. Check its commas, brackets and quotes");
  }
  const keys = members.map(({ key }) => key);
  if (new Set(keys).size < keys.length) throw problem("has the same key twice. Keep one");
  const misplaced = ["server", "cwd", "context"].find((key) => keys.includes(key));
  if (misplaced) throw problem(`has \`${misplaced}\` beside \`request\`. Put it inside the request`);

  const lineOf = ({ start }: Span) => lineCounter(text)(start);
  // Blank lines in front make a rule's line the one that it has in the file.
  const inPlace = "\n".repeat(lineOf(policy) - 1) + text.slice(policy.start, policy.end).trimEnd();
  const folder = realpathSync(path === "-" ? "." : dirname(resolve(path)));
  return {
    policy: { text: typeof value === "string" ? value : inPlace, folder },
    records: splitRecords(text.slice(request.start, request.end), lineOf(request)),
  };
}
