// The least that a proxy in Node can do: it moves bytes, and neither checks nor records them.
import { spawn } from "node:child_process";

const { stdin, stdout } = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
stdout.pipe(process.stdout);
process.stdin.pipe(stdin);
