import type { AlwaysPreview } from "../base/always.ts";
import { visible } from "../base/text.ts";
import { paint } from "./output.ts";

/** All that a terminal shows of what "always allow" would do. */
export function previewLines(preview: AlwaysPreview): string[] {
  if (!preview.possible) {
    return ["No rule can let this call pass.", ...preview.reasons.map((reason) => `  ${visible(reason)}`)];
  }
  return [
    `Always allow, in ${visible(preview.file)}:`,
    ...preview.lines.map(({ change, line, text }) => {
      const [style, sign] = change === "added" ? (["green", "+"] as const) : (["red", "-"] as const);
      return `${paint("dim", String(line).padStart(5))} ${paint(style, `${sign} ${visible(text)}`)}`;
    }),
    "That lets through, in every run under this policy:",
    ...preview.additions.map(({ covers }) => `  ${visible(covers)}`),
  ];
}
