import type { Command } from "commander";

const FOOTER = `
New here? \`gatelatch demo\` shows the gate at work, and \`gatelatch setup\` puts
your agents behind it. \`gatelatch COMMAND --help\` says more of each command.
Exit codes: 0 done or allowed, 1 refused or failed, 2 bad usage or policy.`;

const FILES = "npx -y @modelcontextprotocol/server-filesystem ~/project";

/** For the commands whose options do not say how they fit together. */
export const EXAMPLES: Record<string, string[]> = {
  "gatelatch setup": ["gatelatch setup", "gatelatch setup claude --policy ~/team.yaml", "gatelatch setup --undo"],
  "gatelatch proxy": [
    `gatelatch proxy -- ${FILES}`,
    "gatelatch proxy --policy team.yaml --url https://mcp.example.com/mcp",
  ],
  "gatelatch init": ["gatelatch init", `gatelatch init -- ${FILES}`],
  "gatelatch check": [`echo '{"name": "pay", "arguments": {"amount": 5}}' | gatelatch check -`],
  "gatelatch test": ["gatelatch test --policy team.yaml", `gatelatch test -- ${FILES}`],
  "gatelatch learn": ["gatelatch learn --run my-agent --since 2d --out learned.yaml"],
  "gatelatch replay": ["gatelatch replay --policy learned.yaml --since 2d"],
  "gatelatch supervise": ["gatelatch supervise --run nightly -- python agent.py"],
  "gatelatch log": ["gatelatch log --verdict deny --since 2h"],
  "gatelatch reconcile": [
    "gatelatch reconcile statement.csv --tool pay --key id=Reference --amount amount --scale 100",
  ],
  "gatelatch credential issue": ["gatelatch credential issue --role workload --run billing --out agent.token"],
};

/** Such as `gatelatch store backup`. */
export const fullName = (command: Command): string =>
  command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name();

/** Ends each command's help with its examples, and each mistake with how the command is used. */
export function addGuidance(command: Command): void {
  const name = fullName(command);
  const examples = EXAMPLES[name];
  if (examples) command.addHelpText("after", `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`);
  if (!command.parent) command.addHelpText("after", FOOTER);
  command.showHelpAfterError(`Usage: ${name} ${command.usage()}\nSee \`${name} --help\`.`);
  for (const each of command.commands) addGuidance(each);
}
