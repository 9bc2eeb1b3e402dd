// Reads `--url` and `--header`. No message here quotes a value: a URL's path or query can be a secret too.
import { validateHeaderName, validateHeaderValue } from "node:http";
import { badUsage } from "../../../base/errors.ts";
import { isLoopback } from "../../http/address.ts";

const PROXY_SETS = /^(?:mcp-.*|host|accept(?:-encoding)?|connection|content-.*|transfer-encoding|last-event-id)$/;

export function readServerUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:")
    throw badUsage("The server's URL must start with `https://`, or with `http://` on loopback.");
  if (url.protocol === "http:" && !isLoopback(url.hostname))
    throw badUsage(`Plain HTTP to \`${url.host}\` could be read and changed on the way. Use \`https://\`.`);
  if (url.username || url.password)
    throw badUsage("The server's URL holds a user name or password. Send them with --header instead.");
  url.hash = "";
  return url;
}

/** Reads `Name: value` lines, where `${NAME}` in a value stands for an environment variable. */
export function readHeaders(lines: readonly string[], env: NodeJS.ProcessEnv): Record<string, string> {
  const headers = new Map<string, string>();
  for (const line of lines) {
    const colon = line.indexOf(":");
    const name = line.slice(0, Math.max(colon, 0)).trim().toLowerCase();
    if (!passes(() => validateHeaderName(name))) throw badUsage("Write each --header as `Name: value`.");
    if (PROXY_SETS.test(name)) throw badUsage(`Gatelatch sets the \`${name}\` header itself. Leave it out.`);
    if (headers.has(name)) throw badUsage(`The \`${name}\` header is given twice. Give it once.`);
    const value = expand(line.slice(colon + 1), name, env).trim();
    if (value === "" || (name === "authorization" && /^(?:bearer|basic)$/i.test(value)))
      throw badUsage(
        `The \`${name}\` header has no value. Put it in single quotes, so that the shell leaves it alone.`,
      );
    if (!passes(() => validateHeaderValue(name, value)))
      throw badUsage(`The \`${name}\` header has a line break or another character that HTTP cannot carry.`);
    headers.set(name, value);
  }
  return Object.fromEntries(headers);
}

function expand(template: string, header: string, env: NodeJS.ProcessEnv): string {
  return template.replace(/\$\{([^}]*)\}?/g, (reference, variable: string) => {
    if (!/^\$\{[A-Za-z_]\w*\}$/.test(reference))
      throw badUsage(`The \`${header}\` header has a \`\${\` that is not of the form \`\${NAME}\`.`);
    const value = env[variable]?.trim();
    if (!value)
      throw badUsage(`The \`${header}\` header needs the environment variable \`${variable}\`, which is not set.`);
    return value;
  });
}

function passes(check: () => void): boolean {
  try {
    check();
    return true;
  } catch {
    return false;
  }
}
