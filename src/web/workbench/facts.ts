import type { DiskTable } from "../../engine/paths/memory-disk.ts";
import { parseHost } from "../../policy/hosts.ts";
import { quoted } from "../../policy/reading/wording.ts";
import type { Note } from "./notes.ts";

// What the gate would ask of DNS and the disk, typed one fact a line.

const isAddress = (text: string) => parseHost(text)?.address !== undefined;

function readLines(text: string, read: (line: string) => string | undefined): Note[] {
  return text.split("\n").flatMap((whole, index) => {
    const line = whole.trim();
    const message = line === "" || line.startsWith("#") ? undefined : read(line);
    return message ? { line: index + 1, tone: "deny", label: "error", message } : [];
  });
}

/** Lines such as `api.example.com 93.184.215.14`. */
export function readHosts(text: string): { hosts: Map<string, string[]>; notes: Note[] } {
  const hosts = new Map<string, string[]>();
  const notes = readLines(text, (line) => {
    const [spelling = "", ...addresses] = line.split(/[\s,]+/).filter(Boolean);
    const name = parseHost(spelling)?.name;
    const wrong = addresses.find((address) => !isAddress(address));
    if (name === undefined || addresses.length === 0 || isAddress(spelling))
      return "Give a name and then its addresses, such as `api.example.com 93.184.215.14`.";
    if (wrong) return `${quoted(wrong)} is not an IP address.`;
    hosts.set(name, [...(hosts.get(name) ?? []), ...addresses]);
    return undefined;
  });
  return { hosts, notes };
}

/** Lines such as `notes.md`, `out/` and `out/latest -> /etc`. Relative names start in `folder`. */
export function readDisk(text: string, folder: string): { table: DiskTable; notes: Note[] } {
  const files = [`${folder}/`, `${folder}/gatelatch.yaml`];
  const links: Record<string, string> = {};
  const notes = readLines(text, (line) => {
    const [name = "", target, ...more] = line.split("->").map((part) => part.trim());
    if (name === "" || target === "" || more.length > 0) return "Give a link as `NAME -> TARGET`.";
    if (name.startsWith("~") || name.split("/").includes("..")) return "Give the name without `~` or `..`.";
    const path = (name.startsWith("/") ? name : `${folder}/${name}`).replaceAll("/./", "/");
    if (target === undefined) files.push(path);
    else links[path] = target;
    return undefined;
  });
  return { table: { files, links }, notes };
}
