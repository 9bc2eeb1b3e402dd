import { decide, toViolation } from "../../base/decision.ts";
import { badUsage } from "../../base/errors.ts";
import { plural, visible } from "../../base/text.ts";
import { lintPolicy } from "../../engine/lint.ts";
import { maskText } from "../../engine/secrets/mask.ts";
import { unnamedServerError } from "../../gate/binding.ts";
import { type Resolver, tableResolver } from "../../gate/dns.ts";
import { type Trial, tryCall } from "../../gate/dry-run.ts";
import { stateFolder } from "../../gate/home.ts";
import { LivePolicy } from "../../gate/live-policy.ts";
import type { ExampleData } from "../../policy/data.ts";
import { lintAgainstList } from "../../policy/lint/listed.ts";
import type { Warning } from "../../policy/lint/warning.ts";
import type { Policy } from "../../policy/policy.ts";
import { jsonLine, paint, print, toolLabel, violationLine } from "../output.ts";
import { policyPath, projectFolder } from "../places.ts";
import { readHosts } from "./authoring/input.ts";
import { type Resolution, surveyPathEntries } from "./authoring/path-entries.ts";

interface TestOptions {
  policy: string;
  hosts?: string;
  server?: string;
  timeout: number;
  strict?: boolean;
  json?: boolean;
}

type Result = ReturnType<typeof resultOf>;

/** So that a test gives the same result everywhere, and tells no name server what the examples hold. */
const everyNamePublic: Resolver = async (names) => Object.fromEntries(names.map((name) => [name, ["93.184.215.14"]]));

export async function test(commandLine: string[], options: TestOptions): Promise<void> {
  if (/\.(?:ya?ml|json)$/i.test(commandLine[0] ?? "")) {
    throw badUsage(`To test that policy, run \`gatelatch test --policy ${commandLine[0]}\`.`);
  }
  const loaded = await new LivePolicy({ path: policyPath(options.policy), projects: [projectFolder()] }).good();
  const { policy } = loaded;
  const resolver = options.hosts === undefined ? everyNamePublic : tableResolver(await readHosts(options.hosts));
  const home = stateFolder();
  const results: Result[] = [];
  for (const example of policy.data.examples) {
    results.push(resultOf(example, await tryCall([loaded], example.call, { resolver, home })));
  }
  const paths = surveyPathEntries(policy, home);
  const warnings = [
    ...(await lintPolicy(policy)),
    ...paths.warnings,
    ...(commandLine.length > 0 ? await lintAgainstServer(policy, commandLine, options) : []),
  ]
    .map((warning) => ({ ...warning, message: maskText(warning.message) }))
    .sort((a, b) => a.rule.localeCompare(b.rule, "en", { numeric: true }));

  const failed = results.filter(({ passed }) => !passed).length;
  const totals = { passed: results.length - failed, failed, warnings: warnings.length };
  if (options.json) {
    const rows = { example: results, path: paths.resolutions, warning: warnings, summary: [totals] };
    for (const [kind, list] of Object.entries(rows)) for (const row of list) print(jsonLine({ kind, ...row }));
  } else {
    printSection("Examples", results.flatMap(resultLines));
    printSection("Paths", paths.resolutions.map(resolutionLine));
    printSection("Warnings", warnings.map(warningLine));
    const examples =
      results.length > 0 ? `${plural(totals.passed, "example")} passed, ${failed} failed` : "No examples";
    print(`${examples}; ${plural(warnings.length, "warning")}.`);
  }
  process.exitCode = failed > 0 || (options.strict && warnings.length > 0) ? 1 : 0;
}

function resultOf({ call, expect, codes, rule }: ExampleData, { findings, unmet }: Trial) {
  const { verdict, violations } = decide(findings);
  // An example is judged as if these had been met, or it could test none of the tool's other rules.
  const after = verdict !== "deny" && unmet.length > 0 ? unmet.map(toViolation) : undefined;
  const passed = verdict === expect && codes.every((wanted) => violations.some(({ code }) => code === wanted));
  return { passed, rule, tool: call.tool, server: call.server, expect, codes, verdict, violations, after };
}

async function lintAgainstServer(policy: Policy, commandLine: string[], { server, timeout }: TestOptions) {
  const unnamed = server === undefined && unnamedServerError(policy);
  if (unnamed) throw unnamed;
  const { withServer } = await import("../../doors/mcp/list-tools.ts");
  return lintAgainstList(policy, server, await withServer(commandLine, timeout, (session) => session.listTools()));
}

function printSection(title: string, lines: string[]): void {
  if (lines.length > 0) print(paint("bold", title), lines.map((line) => `  ${line}`).join("\n"), "");
}

function resultLines(result: Result): string[] {
  const { passed, rule, expect, codes, verdict, violations, after = [] } = result;
  const got = after.length > 0 ? `${verdict}, if what \`after\` names has succeeded` : verdict;
  const needs = after.map(({ message }) => `     ${visible(message)}`);
  const subject = `${visible(rule)} ${toolLabel(result)}`;
  if (passed) return [`${paint("green", "ok  ")} ${subject}: ${got}`, ...needs];
  const wanted = codes.length > 0 ? `${expect} with ${codes.join(", ")}` : expect;
  const reasons = violations.map((violation) => `     ${violationLine(violation)}`);
  return [`${paint("red", "FAIL")} ${subject}: expected ${wanted}, got ${got}`, ...reasons, ...needs];
}

function resolutionLine({ list, entry, path, reach, exists }: Resolution): string {
  const place = `${path}${exists ? "" : " (not there yet)"}`;
  const where = { place, below: `matches under ${place}`, anywhere: "matches in any folder" }[reach];
  return visible(`${list.padEnd(5)} ${entry} -> ${where}`);
}

function warningLine({ rule, message }: Warning): string {
  return `${paint("yellow", visible(rule))}: ${visible(message)}`;
}
