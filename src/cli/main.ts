import { hook } from "./commands/hook.ts";

const [command, ...words] = process.argv.slice(2);

// A hook starts for every tool call, and must block on bad usage too. So it goes round the parser of the other commands.
if (command === "hook" && !words.some((word) => word === "--help" || word === "-h")) void hook(words);
else void import("./run-program.ts").then(({ runProgram }) => runProgram(command));
