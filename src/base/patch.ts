/** `*** Add File: `, `*** Update File: `, `*** Delete File: `, `*** Move to: `, and whatever may join them. */
const HEADER = /^\*\*\* (?:\w+ File|\w+ to): ?/;

/** Every file that a patch in the `*** Begin Patch` format names. */
export function pathsInPatch(patch: string): string[] {
  const paths = new Set<string>();
  for (const line of patch.split("\n")) {
    const trimmed = trim(line);
    const header = HEADER.exec(trimmed);
    if (!header) continue;
    // Hosts differ on whether spaces before a name belong to it.
    const name = trimmed.slice(header[0].length);
    paths.add(name).add(trim(name));
  }
  return [...paths];
}

/** Rust, in which Codex reads patches, also takes U+0085 for white space. */
function trim(text: string): string {
  const blanked = text.replaceAll("\u0085", " ");
  return text.slice(blanked.length - blanked.trimStart().length, blanked.trimEnd().length);
}
