import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Puts the pages, and the styles joined in the order of their names, beside the built script. */
export function finishWeb(root: string, dist: string): void {
  const styles = join(root, "src/web/styles");
  const sheets = readdirSync(styles)
    .sort()
    .map((name) => readFileSync(join(styles, name), "utf8"));
  writeFileSync(join(dist, "web/app.css"), sheets.join("\n"));
  cpSync(join(root, "src/web/pages"), join(dist, "web"), { recursive: true });
}
