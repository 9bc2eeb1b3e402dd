import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Rolldown } from "tsdown";

const PACKAGE_FOLDER = /^.*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/;
const NOTICE_FILE = /^(?:licen[cs]e|copying|notice)\b/i;
/** A small package may have its licence only at the end of its README. */
const LICENCE_SECTION = /^#+ *licen[cs]e\b[^\n]*\n(.*\bcopyright\b.*)/ims;

const HEADING = "Gatelatch's built files hold code from these libraries, each under its own licence.";

/** Writes the licence of every library in the bundles. Builds that share a folder must share one such plugin. */
export function notices(): Rolldown.Plugin {
  const folders = new Set<string>();
  return {
    name: "notices",
    writeBundle({ dir = "." }, bundle) {
      const modules = Object.values(bundle).flatMap((output) => (output.type === "chunk" ? output.moduleIds : []));
      for (const id of modules) {
        const folder = PACKAGE_FOLDER.exec(id)?.[0];
        if (folder) folders.add(folder);
      }
      const sections = [HEADING, ...[...new Set([...folders].map(noticeOf))].sort()];
      writeFileSync(join(dir, "THIRD-PARTY-NOTICES.txt"), `${sections.join(`\n\n${"=".repeat(80)}\n`)}\n`);
    },
  };
}

function noticeOf(folder: string): string {
  const read = (file: string) => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license, author, repository } = JSON.parse(read("package.json"));
  const files = readdirSync(folder).sort();
  const textOf = (names: RegExp) =>
    files
      .filter((file) => names.test(file))
      .map(read)
      .join("\n\n");
  const credit = [author?.name ?? author, repository?.url ?? repository].filter(Boolean).join(", ");
  const text =
    textOf(NOTICE_FILE) ||
    LICENCE_SECTION.exec(textOf(/^readme/i))?.[1]?.trim() ||
    `The package holds no licence text. It comes from ${credit}`;
  return `${name} ${version} (${license})\n\n${text}`;
}
