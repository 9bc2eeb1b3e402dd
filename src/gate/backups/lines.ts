import { createReadStream, existsSync, statSync } from "node:fs";
import { badUsage, messageOf } from "../../base/errors.ts";

const FAILURES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
};

/** A file's lines, a page at a time, without their endings. Blank ones keep their places. */
export async function* linesOf(path: string, longest = Number.POSITIVE_INFINITY): AsyncGenerator<string[]> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let rest = "";
  let endedInReturn = false;
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 18 })) {
      const text = decoder.decode(chunk, { stream: true });
      const lines = text.replace(/\r\n?/g, "\n").split("\n");
      // A CRLF may span two chunks.
      if (endedInReturn && text.startsWith("\n")) lines.shift();
      endedInReturn = text.endsWith("\r");
      lines[0] = rest + lines[0];
      rest = lines.pop() as string;
      if (rest.length > longest) throw new Error(`it has a line of over ${longest >> 20} MiB, which no record is`);
      if (lines.length > 0) yield lines.map((line) => line.trim());
    }
    rest += decoder.decode();
  } catch (error) {
    throw badUsage(
      `Cannot read ${path}: ${FAILURES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error)}.`,
    );
  }
  if (rest) yield [rest.trim()];
}

/** For a caller that will read it again: a pipe would then seem to be empty. */
export function assertRereadable(path: string): void {
  if (existsSync(path) && !statSync(path).isFile())
    throw badUsage(`Cannot read ${path}: it is a folder or a pipe. Give a file.`);
}

export async function firstLineOf(path: string): Promise<string> {
  assertRereadable(path);
  for await (const lines of linesOf(path)) {
    const first = lines.find(Boolean);
    if (first) return first;
  }
  return "";
}
