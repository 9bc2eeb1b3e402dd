import { createProgram } from "../../src/cli/program.ts";
import { fullName } from "../../src/cli/usage/guidance.ts";

/** A command and all below it, less those that only Gatelatch itself starts. */
export const familyOf = (command) => [
  command,
  ...command
    .createHelp()
    .visibleCommands(command)
    .filter((each) => each.name() !== "help")
    .flatMap(familyOf),
];

/** A shell block's commands, each on one line, with the output that the block shows for it. */
export function commandsIn(text) {
  if (text.startsWith("$ ")) {
    return text
      .split(/^\$ /m)
      .slice(1)
      .map((part) => ({ line: part.slice(0, part.indexOf("\n")), shown: part.slice(part.indexOf("\n") + 1) }));
  }
  const lines = text.replaceAll("\\\n", " ").replaceAll("\n# →", " # →").split("\n");
  return lines
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => ({ line: line.replace(/ +# .*/, ""), shown: /# (?:→ |(?=\{|Listening ))(.*)/.exec(line)?.[1] }));
}

/** Reads each Gatelatch command in a shell line as the real program would, and does nothing. Throws on bad usage. */
export function parseGatelatch(line) {
  for (const [, rest] of line.matchAll(/(?:^|[|&] | {2}|exec gatelatch )gatelatch ([^|&>]+)/g)) {
    const words = rest.match(/'[^']*'|"[^"]*"|\S+/g).map((word) => word.replace(/^(['"])(.*)\1$/, "$2"));
    const program = createProgram();
    for (const command of familyOf(program)) {
      command.configureOutput({ writeErr: () => {} });
      if (command.commands.length === 0) command.action(() => {});
    }
    program.parse(words, { from: "user" });
  }
}

/** What a mention such as `gatelatch log [--json]` names that the program lacks. It need not be a whole command. */
export function unknownIn(mention, commands = familyOf(createProgram())) {
  const [own] = mention.split(" -- ");
  const command = commands.findLast((each) => `${own} `.startsWith(`${fullName(each)} `));
  const next = own.slice(fullName(command).length + 1).split(" ")[0];
  if (command.commands.length > 0 && /^[a-z]/.test(next)) return [next];
  const known = ["--help", ...familyOf(command).flatMap(({ options }) => options.map(({ long }) => long))];
  return (own.match(/--[a-z][\w-]*/g) ?? []).filter((option) => !known.includes(option));
}
