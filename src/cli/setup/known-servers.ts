import { homedir } from "node:os";
import { isAbsolute, resolve, sep } from "node:path";

// Servers are known by their packages' names, because set-up never starts one.
const PACKAGES: [preset: string, pattern: RegExp][] = [
  ["filesystem", /(?:@modelcontextprotocol[/\\]|(?:^|[/\\])mcp-)server-filesystem(?:$|[@/\\.])/],
  ["github", /(?:@modelcontextprotocol[/\\]|(?:^|[/\\])mcp-)server-github(?:$|[@/\\.])/],
  ["memory", /(?:@modelcontextprotocol[/\\]|(?:^|[/\\])mcp-)server-memory(?:$|[@/\\.])/],
  ["playwright", /@playwright[/\\]mcp(?:$|[@/\\])/],
];

export function presetOf(words: readonly string[]): string | undefined {
  return PACKAGES.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0];
}

/**
 * The folders that a filesystem server is given, as a policy writes them. One that only the host can work out is
 * `undefined`. `cwd` is the entry's own, if it has one.
 */
export function foldersOf(words: readonly string[], cwd: string | undefined): (string | undefined)[] {
  const given = words.slice(words.findLastIndex((word) => presetOf([word]) === "filesystem") + 1);
  return given.map((word) => {
    const path = word.replace(/^(?:~|\$\{(?:userHome|(?:env:)?HOME)\}|\$HOME)(?=$|[/\\])/, homedir);
    if (path.includes("$") || path.startsWith("-")) return undefined;
    if (isAbsolute(path) || (cwd !== undefined && isAbsolute(cwd)))
      return resolve(cwd ?? "", path).replaceAll(sep, "/");
    // The proxy's project is the folder that it and the server are started in.
    return path.split(/[/\\]/).includes("..") ? undefined : `$PROJECT/${path}`.replace(/\/\.(?=\/|$)|\/$/g, "");
  });
}
