import { createReadStream, statSync } from "node:fs";
import { badUsage, messageOf } from "../../base/errors.ts";

/** A file's lines, a page at a time, without their endings. Blank ones keep their places. */
export async function* linesOf(path: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let rest = "";
  let endedInReturn = false;
  try {
    // Callers read it more than once, and a pipe would then seem to be empty.
    if (!statSync(path).isFile()) throw new Error("it is a folder or a pipe. Give a file");
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 18 })) {
      const text = decoder.decode(chunk, { stream: true });
      const lines = text.replace(/\r\n?/g, "\n").split("\n");
      // A CRLF may span two chunks.
      if (endedInReturn && text.startsWith("\n")) lines.shift();
      endedInReturn = text.endsWith("\r");
      lines[0] = rest + lines[0];
      rest = lines.pop() as string;
      if (lines.length > 0) yield lines.map((line) => line.trim());
    }
    rest += decoder.decode();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const known = { ENOENT: "there is no such file", ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text" };
    throw badUsage(`Cannot read ${path}: ${known[code as keyof typeof known] ?? messageOf(error)}.`);
  }
  if (rest) yield [rest.trim()];
}

export async function firstLineOf(path: string): Promise<string> {
  for await (const lines of linesOf(path)) {
    const first = lines.find(Boolean);
    if (first) return first;
  }
  return "";
}
