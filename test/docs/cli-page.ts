import { createProgram } from "../../src/cli/program.ts";
import { EXAMPLES, fullName } from "../../src/cli/usage/guidance.ts";
import { familyOf } from "./commands.ts";

/** Described once, at the top of the page. */
const SHARED = ["--gate", "--token-file"];
const isShared = ({ long, description }) => SHARED.includes(long) || description === "print JSON Lines";

const PAGES = {
  "setup.md": "setup doctor",
  "proxy.md": "proxy",
  "hooks.md": "hook",
  "remote.md": "login",
  "authoring.md": "init check test",
  "learning.md": "learn replay always",
  "console.md": "console",
  "approvals.md": "watch pending approve reject revoke",
  "pins.md": "pins",
  "supervision.md": "supervise",
  "runs.md": "status pause resume clip kill restart",
  "records.md": "log verify checkpoint keygen incident prune",
  "outcomes.md": "outcomes reconcile",
  "backups.md": "store",
  "sidecar.md": "serve",
  "credentials.md": "credential",
};

const code = (text) => `\`${text}\``;
const row = (term, meaning) => `| ${code(term)} | ${meaning.replace(/(?<!`)\$\{?[A-Z_]+\}?/g, code)} |`;

function sectionOf(command) {
  const help = command.createHelp();
  const options = command.options.filter(({ hidden }) => !hidden);
  const shared = options.filter(isShared).map(({ long }) => code(long));
  const rows = [
    ...command.registeredArguments.map((each) => row(each.name(), help.argumentDescription(each))),
    ...options
      .filter((each) => !isShared(each))
      .map((each) => row(each.flags, `${each.mandatory ? "required: " : ""}${help.optionDescription(each)}`)),
  ];
  const name = fullName(command);
  const page = Object.keys(PAGES).find((each) => PAGES[each].split(" ").includes(name.split(" ")[1]));
  const summary = [
    `${code(`${name} ${command.usage()}`)}: ${command.description()}.`,
    shared.length > 0 && `Takes ${shared.join(", ")}.`,
    page && `[More](${page})`,
  ];
  return [
    `### ${code(name.replace("gatelatch ", ""))}`,
    summary.filter(Boolean).join(" "),
    rows.length > 0 && ["| Argument or option | Meaning |", "|---|---|", ...rows].join("\n"),
    EXAMPLES[name]?.map((line) => `- ${code(line)}`).join("\n"),
  ].filter(Boolean);
}

/** The part of docs/cli.md that comes from the commands' own declarations. */
export function commandSections() {
  const program = createProgram();
  const tops = familyOf(program).filter(({ parent }) => parent === program);
  const groups = [...new Set(tops.map((command) => command.helpGroup()))];
  const parts = groups.flatMap((group) => [
    `## ${group.replace(/:$/, "")}`,
    ...tops
      .filter((command) => command.helpGroup() === group)
      .flatMap(familyOf)
      .filter(({ commands }) => commands.length === 0)
      .flatMap(sectionOf),
  ]);
  return `${parts.join("\n\n")}\n`;
}
