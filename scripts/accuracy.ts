// Scores the engine on outside data: `npm run accuracy -- DATA_FOLDER`. No name is resolved and no host contacted.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { visible } from "../src/base/text.ts";
import { scoreCalls } from "./accuracy/calls.ts";
import { reportLearning } from "./accuracy/learn.ts";
import { type Score, scoreIana, scoreUrls } from "./accuracy/network.ts";
import { scoreAgentCommands, scoreOneLiners } from "./accuracy/shell.ts";

const MAX_WRONGLY_REFUSED = 0.001;
const MAX_PROMPTED = 0.05;
const MAX_LISTED = 40;
const NEEDED = ["calls", "shell", "iana/ipv4-special.json", "iana/ipv6-special.json", "url/urltestdata.json"];

const given = process.argv[2];
// npm runs a script in the project's folder, wherever it was typed.
const folder = resolve(process.env.INIT_CWD ?? ".", given ?? ".");
const missing = NEEDED.filter((path) => !existsSync(join(folder, path)));
if (given === undefined || missing.length > 0) {
  console.error(`Usage: npm run accuracy -- DATA_FOLDER\n${folder} lacks ${missing.join(", ") || "nothing"}.`);
  process.exit(2);
}

function list(lines: string[]): void {
  for (const line of lines.slice(0, MAX_LISTED)) console.log(`  ${visible(line)}`);
  if (lines.length > MAX_LISTED) console.log(`  and ${lines.length - MAX_LISTED} more`);
}

function report(title: string, { total, mismatches }: Score, tolerance = 0): void {
  console.log(`${title}: ${mismatches.length} of ${total} (${((100 * mismatches.length) / total).toFixed(3)}%)`);
  list(mismatches);
  if (total === 0 || mismatches.length > total * tolerance) process.exitCode = 1;
}

const calls = await scoreCalls(folder);
report("Calls refused under a policy that permits every tool, path and host", calls, MAX_WRONGLY_REFUSED);
report("Agents' commands that ask or are refused", await scoreAgentCommands(folder), MAX_PROMPTED);
report("One-liners on which the shell check throws", await scoreOneLiners(folder));
report("IANA block edges with a wrong verdict", await scoreIana(folder));
const urls = await scoreUrls(folder);
report("URL tests with a wrong verdict", urls);
console.log(`Valid URLs refused because parsers disagree on them, not counted above: ${urls.ambiguous.length}`);
list(urls.ambiguous.map((url) => JSON.stringify(url)));
if (!(await reportLearning(folder))) process.exitCode = 1;
