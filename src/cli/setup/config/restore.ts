import type { Config } from "./config.ts";
import { at, type Node, pathOf, type Raw, type Splice } from "./tree.ts";

/** How a member was written before set-up, if it was there and the backup still is. */
export function formerly(original: Config | undefined, node: Node): Raw | undefined {
  const before = at(original?.root, ...pathOf(node));
  return before && original?.raw(before);
}

/** For a list or table that undoing leaves empty: it goes, unless it was there before set-up. */
export function vacate(config: Config, node: Node, original: Config | undefined): Splice[] {
  const before = at(original?.root, ...pathOf(node));
  if (!original || !before) return config.remove(node);
  const isBracketed = node.end > node.start && before.end > before.start;
  if (isBracketed && before.children.length === 0) return config.replace(node, original.raw(before));
  return isBracketed
    ? config.replace(node, node.kind === "list" ? [] : {})
    : node.children.flatMap((child) => config.remove(child));
}
