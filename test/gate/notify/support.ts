import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { jsonLines } from "../../support/site.ts";

export const ASKING = { tools: { read: "allow", write: "ask" }, approvals: { wait: "0s" } };
export const FROM_ENV = { webhook: { url: { env: "GATELATCH_WEBHOOK_URL" } } };

/** A webhook on loopback. `answer` gets each response, and how many posts came before it. */
export async function startReceiver(answer = (response, _earlier) => response.end()) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    posts.push({ path: request.url, headers: request.headers, text, body: JSON.parse(text) });
    answer(response, posts.length - 1);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/private-path`;
  const ids = () => posts.flatMap(({ body }) => body.data.requests.map(({ id }) => id));
  return { url, posts, ids, env: { GATELATCH_WEBHOOK_URL: url } };
}

/** A program that notes how it was run. */
export function recorder(site, name, ending = "") {
  const folder = join(site.root, "bin");
  const [path, log] = [join(folder, name), join(site.root, `${name}.log`)];
  mkdirSync(folder, { recursive: true });
  const source = `const fs = require("node:fs");
    const run = { args: process.argv.slice(2), cwd: process.cwd(), env: process.env, input: fs.readFileSync(0, "utf8") };
    fs.appendFileSync(${JSON.stringify(log)}, JSON.stringify(run) + "\\n");
    console.log("noise");${ending}`;
  writeFileSync(path, `#!${process.execPath}\n${source}`);
  chmodSync(path, 0o755);
  return { path, folder, runs: () => (existsSync(log) ? jsonLines(readFileSync(log, "utf8")) : []) };
}
