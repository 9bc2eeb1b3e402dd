const [TAB, LF, CR] = [0x09, 0x0a, 0x0d];

/**
 * An HTTP body as one line with its newline. Line breaks become tabs, which JSON treats just as it does them: as space
 * between tokens, and as an error inside a string. So the meaning stays, and nothing invalid becomes valid.
 */
export function asLine(body: Buffer): Buffer {
  const line = Buffer.allocUnsafe(body.length + 1);
  body.copy(line);
  for (const lineBreak of [LF, CR]) {
    for (let at = body.indexOf(lineBreak); at >= 0; at = body.indexOf(lineBreak, at + 1)) line[at] = TAB;
  }
  line[body.length] = LF;
  return line;
}

/** A line without its ending. */
export function asBody(line: Buffer): Buffer {
  return line.subarray(0, line.at(-2) === CR ? -2 : -1);
}
