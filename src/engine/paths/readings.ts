import type { Disk } from "./disk.ts";
import { hasDrive, Unresolvable } from "./syntax.ts";

/** One way in which a tool could understand a path's text. */
export interface Reading {
  path: string;
  /**
   * Marks a reading that takes syntax for a name, as a tool that does not know `~` would. It counts unless it
   * ends up in or below a name of this form that does not exist: there it can harm nothing that matters.
   */
  literal?: RegExp;
}

/** URL parsers skip leading controls and any tab or newline. Browsers and build tools unwrap the prefixes. */
const FILE_SCHEME = /^[\0- ]*(?:view-source:|jar:|git\+)?f[\t\n\r]*i[\t\n\r]*l[\t\n\r]*e[\t\n\r]*:/i;
const HOME = /^(?:~([\w.-]*)|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=[/\\]|$)/;

export function isFileUrl(text: string): boolean {
  return FILE_SCHEME.test(text);
}

/** As a tool that forgives stray white space and quotes would see it. */
export function unwrapped(text: string): string {
  const trimmed = text.trim();
  return trimmed.slice(isQuote(trimmed[0]) ? 1 : 0, isQuote(trimmed.at(-1)) ? -1 : undefined);
}

function isQuote(character: string | undefined): boolean {
  return character === '"' || character === "'";
}

export function readingsOf(text: string, disk: Disk): Reading[] {
  const bare = unwrapped(text);
  const texts = bare === text ? [text] : new Set([text, text.trim(), bare]);
  return [...texts].flatMap((each) => expansions(each, disk)).flatMap((reading) => dialects(reading, disk));
}

function expansions(text: string, disk: Disk): Reading[] {
  if (isFileUrl(text)) return urlReadings(text, disk);
  const expanded = expandHome(text, disk);
  return expanded === text ? [{ path: text }] : [{ path: expanded }, { path: text, literal: /^[~$%]/ }];
}

export function expandHome(text: string, disk: Disk): string {
  const [prefix, user] = HOME.exec(text) ?? [];
  if (prefix === undefined) return text;
  const rest = text.slice(prefix.length);
  if (!user) return disk.home + rest;
  const home = disk.homeOf(user);
  if (home !== undefined) return home + rest;
  // A lone `~draft.txt` is a file. With more after it, it may be a user whom only a directory service knows.
  if (rest === "") return text;
  throw new Unresolvable("the home folder that it starts at is unknown. Give the full path, or start it with `./`.");
}

/** The standard reading, and those of tools that cut off `file://` and may or may not decode the rest. */
function urlReadings(text: string, disk: Disk): Reading[] {
  const rest = text.replace(FILE_SCHEME, "");
  if (!URL.canParse(`file:${rest}`)) throw new Unresolvable("it is not a valid `file:` URL. Give a plain path.");
  const { host, pathname } = new URL(`file:${rest}`);
  const windows = disk.platform === "win32";
  if (host !== "" && !windows)
    throw new Unresolvable("it names a file on another host. Write `file:///` and the path.");
  const local = (path: string) => (windows ? path.replace(/^\/([A-Za-z])[:|]/, "$1:") : path);
  const cut = host === "" ? rest.replace(/^\/\/(?:localhost)?/i, "") : rest;
  const readings: Reading[] = [
    { path: local(decode(host === "" ? pathname : `//${host}${pathname}`)) },
    { path: local(decode(cut.split(/[?#]/, 1)[0] as string)) },
    { path: local(decode(cut)), literal: /[?#]/ },
    { path: local(cut), literal: /[?#%]/ },
  ];
  return windows ? readings : [...readings, { path: text, literal: /:/ }];
}

function decode(text: string): string {
  try {
    if (!text.includes("%00")) return text.replace(/(?:%[\da-f]{2})+/gi, decodeURIComponent);
  } catch {
    // Not UTF-8, which is refused like a NUL.
  }
  throw new Unresolvable("its percent-encoding does not spell a file name. Give a plain path.");
}

/** Tools that serve several systems translate each one's forms to the others'. */
function dialects(reading: Reading, disk: Disk): Reading[] {
  const { path } = reading;
  if (disk.platform === "win32") {
    if (!/^\/[A-Za-z]\//.test(path)) return [reading];
    return [
      { ...reading, path: `${path[1]}:${path.slice(2)}` },
      { path, literal: /^[A-Za-z]$/ },
    ];
  }
  return path.includes("\\") || hasDrive(path)
    ? [reading, { ...reading, path: path.replaceAll("\\", "/") }]
    : [reading];
}
