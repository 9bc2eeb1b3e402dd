const NEWLINE = 0x0a;
const EDGE = 4096;

/** A line that was past the limit. Only its two ends are kept, which is where an id may be found. */
export class Overlong {
  readonly head: string;
  readonly tail: string;

  constructor(head: string, tail: string) {
    this.head = head;
    this.tail = tail;
  }
}

/** Cuts a line that is too long to be worth searching whole. */
export function endsOf(line: Buffer): string | Overlong {
  if (line.length <= 2 * EDGE) return line.toString();
  return new Overlong(line.toString("utf8", 0, EDGE), line.toString("utf8", line.length - EDGE));
}

export function withoutByteOrderMark(bytes: Buffer): Buffer {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
}

/** With its newline. */
export type Line = Buffer | Overlong;

/** Splits bytes into lines without decoding them, so a character that spans two reads stays whole. */
export class LineSplitter {
  private readonly limit: number;
  private parts: Buffer[] = [];
  private size = 0;
  private overlongHead: string | undefined;

  constructor(limit: number) {
    this.limit = limit;
  }

  push(chunk: Buffer): Line[] {
    const lines: Line[] = [];
    let start = 0;
    while (start < chunk.length) {
      const end = chunk.indexOf(NEWLINE, start) + 1;
      const part = start === 0 && (end === 0 || end === chunk.length) ? chunk : chunk.subarray(start, end || undefined);
      if (end > 0 && this.size === 0 && part.length <= this.limit) lines.push(part);
      else {
        this.gather(part);
        if (end === 0) break;
        lines.push(this.take());
      }
      start = end;
    }
    return lines;
  }

  /** A last line that lacks its newline. */
  end(): Line[] {
    return this.size > 0 ? this.push(Buffer.of(NEWLINE)) : [];
  }

  private gather(part: Buffer): void {
    this.parts.push(part);
    this.size += part.length;
    if (this.size <= this.limit) return;
    const kept = Buffer.concat(this.parts);
    this.overlongHead ??= kept.toString("utf8", 0, EDGE);
    this.parts = [Buffer.from(kept.subarray(-EDGE))];
  }

  private take(): Line {
    const bytes = Buffer.concat(this.parts);
    const line = this.overlongHead === undefined ? bytes : new Overlong(this.overlongHead, bytes.toString());
    this.parts = [];
    this.size = 0;
    this.overlongHead = undefined;
    return line;
  }
}
