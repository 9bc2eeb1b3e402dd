// A stdio server that answers as the file `script` in its folder says when each request comes, and logs to `received`.
// The script maps a method, with a space and the cursor or tool's name if it has one, to the lines to write, in which
// `$ID` is the request's id. A request that it does not name gets an empty result.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const folder = process.argv[2];
let asking;

for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(join(folder, "received"), `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const script = JSON.parse(readFileSync(join(folder, "script"), "utf8"));
  const usual = ['{"jsonrpc":"2.0","id":$ID,"result":{"content":[]}}'];
  // An answer to the server's own request is scripted as `answered`, with the id of the last request.
  if (method !== undefined) asking = id;
  const lines = script[`${method} ${params?.cursor ?? params?.name}`] ?? script[method ?? "answered"] ?? usual;
  for (const text of lines) process.stdout.write(`${text.replaceAll("$ID", JSON.stringify(asking))}\n`);
}
