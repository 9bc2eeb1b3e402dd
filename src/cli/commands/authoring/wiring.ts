import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const onWindows = process.platform === "win32";

const ownScript = () => realpathSync(process.argv[1] as string);

/** The words that start this very installation, from any folder and with any PATH. */
export function ownCommand(): string[] {
  return [process.execPath, ownScript()];
}

/** The installed JSON Schema for policies. */
export function schemaUrl(): string | undefined {
  for (let folder = dirname(ownScript()); folder !== dirname(folder); folder = dirname(folder)) {
    const path = join(folder, "schema", "policy.schema.json");
    if (existsSync(path)) return pathToFileURL(path).href;
  }
  return undefined;
}

/**
 * A server's command line as an editor needs it, since that starts it in another folder and with another PATH.
 * A bare word such as `build` is taken for a path only if it is one of `folders`.
 */
export function anchored([command = "", ...args]: string[], folders: string[]): string[] {
  const isPath = (word: string) =>
    word !== "" && existsSync(word) && (/[./\\]/.test(word) || folders.includes(realpathSync(word)));
  const anchor = (word: string) => (isPath(word) ? resolve(word) : word);
  const anchorValue = (word: string) => word.replace(/(?<=^--[\w-]+=).+/, anchor);
  return [findProgram(command), ...args.map((word) => (word.startsWith("-") ? anchorValue(word) : anchor(word)))];
}

/** Links are not followed: a version manager's shim and a virtual environment's `python` go by their own names. */
export function findProgram(command: string): string {
  const folders = /[/\\]/.test(command) ? ["."] : (process.env.PATH ?? "").split(delimiter);
  const endings = onWindows ? [...(process.env.PATHEXT ?? ".EXE;.CMD").split(";"), ""] : [""];
  return folders.flatMap((folder) => endings.map((end) => resolve(folder, command + end))).find(isProgram) ?? command;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** A line for a POSIX shell, or for PowerShell on Windows. */
export function shellLine(words: string[]): string {
  const quote = (word: string) =>
    `'${onWindows ? word.replace(/['\u2018-\u201b]/g, "$&$&") : word.replaceAll("'", "'\\''")}'`;
  const plain = onWindows ? /^(?!--$)[\w:/\\-]+$/ : /^[\w@%+:,./-][\w@%+=:,./-]*$/;
  return (onWindows ? "& " : "") + words.map((word) => (plain.test(word) ? word : quote(word))).join(" ");
}
