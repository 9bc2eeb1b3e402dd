import { readFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { HttpError } from "../http/reply.ts";

const FILES = new Map([
  ["", { name: "console.html", type: "text/html" }],
  ["app.js", { name: "app.js", type: "text/javascript" }],
  ["app.css", { name: "app.css", type: "text/css" }],
]);

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

const HEADERS = new Map([
  ["content-security-policy", POLICY.join("; ")],
  ["x-frame-options", "DENY"],
  ["x-content-type-options", "nosniff"],
  // With `no-referrer`, a browser may send `Origin: null` on the page's own requests.
  ["referrer-policy", "same-origin"],
  ["cross-origin-opener-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["cache-control", "no-store"],
]);

export function protect(response: ServerResponse): void {
  response.setHeaders(HEADERS);
}

export async function sendPage(response: ServerResponse, path: string): Promise<undefined> {
  const file = FILES.get(path);
  if (!file) throw new HttpError(404, "The console has no such file.");
  // This module runs from dist/cli/.
  const body = await readFile(new URL(`../web/${file.name}`, import.meta.url));
  response.writeHead(200, { "content-type": `${file.type}; charset=utf-8`, "content-length": body.length }).end(body);
}
