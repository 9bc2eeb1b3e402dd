// Masks the secrets in one of a server's lines, and spares what the protocol needs to have back as it was.
import { isUtf8 } from "node:buffer";
import { childSpans, type Span } from "../../base/json/scan.ts";
import { holdsSecret, maskResult, maskResultJson } from "../../gate/results.ts";
import { SUBSCRIPTION_KEY } from "./protocol.ts";
import type { ServerMessage } from "./server-message.ts";

/** Values that the client only hands back. Any of them may be a signed token, which looks like a secret. */
const OPAQUE = new Set(["nextCursor", "requestState", "taskId", "progressToken", "requestId", "elicitationId"]).add(
  SUBSCRIPTION_KEY,
);
/** The members that hold more of the protocol. Under any other, such a name is the tool's own data. */
const STRUCTURE = new Set(["result", "params", "task", "tasks", "_meta", "io.modelcontextprotocol/related-task"]);
const MEDIA = /^(?:image|audio|video)(?:\/|$)/;
const MAX_DEPTH = 16;
/** A short `blob` or image may be a bare token, which also reads as base64. */
const LONGEST_TOKEN = 256;
/** Stands for what is spared. No line has a newline inside it. */
const GAP = '"\n"';

type Range = Pick<Span, "start" | "end">;
type Edit = Range & { text: string };

/** The line's text with its secrets masked, or undefined if it holds none. */
export function maskLine(message: ServerMessage, unmasked: readonly string[]): string | undefined {
  const { text, onlyText, isJson, needsCare } = message;
  const isPlain = isJson && !needsCare;
  if (onlyText === undefined ? isPlain && !maskResultJson(text, []) : !holdsSecret(onlyText)) return undefined;
  const masked = isJson ? maskMessage(text, unmasked) : maskUnreadable(text);
  return masked === text ? undefined : masked;
}

function maskMessage(text: string, wanted: readonly string[]): string {
  const members = childSpans(text);
  // With two ids, a client could take one tool's result for another's.
  const unmasked = members.filter(({ key }) => key === "id").length === 1 ? wanted : [];
  const { spared } = new Survey(text, unmasked);
  const masked = maskResultJson(
    splice(text, spared, () => GAP),
    unmasked,
  );
  const pieces = masked?.split(GAP);
  if (!pieces) return splice(text, spared, (edit) => edit.text);
  return pieces.map((piece, index) => piece + (spared[index]?.text ?? "")).join("");
}

/** A lenient client may read it as JSON, and another may show it as text. */
function maskUnreadable(line: string): string {
  const text = splice(line, new Survey(line, []).spared, (edit) => edit.text).slice(0, -1);
  return `${maskResult(maskResultJson(text, []) ?? text, [])}\n`;
}

function splice(text: string, edits: readonly Edit[], fill: (edit: Edit) => string): string {
  let spliced = "";
  let copied = 0;
  for (const edit of edits) {
    spliced += text.slice(copied, edit.start) + fill(edit);
    copied = edit.end;
  }
  return spliced + text.slice(copied);
}

/** Finds, in order, the parts of a message that are not to be read as text, each with what is to stand there. */
class Survey {
  readonly spared: Edit[] = [];
  private readonly text: string;
  private readonly unmasked: readonly string[];

  constructor(text: string, unmasked: readonly string[]) {
    this.text = text;
    this.unmasked = unmasked;
    this.visit({ start: 0, end: text.length }, 0, true);
  }

  private visit(holder: Range, depth: number, isProtocol: boolean): void {
    if (depth > MAX_DEPTH || !/^[[{]/.test(this.source(holder))) return;
    const members = childSpans(this.text, holder.start);
    const isMedia = members.some(
      (member) => (member.key === "type" || member.key === "mimeType") && MEDIA.test(this.stringAt(member) ?? ""),
    );
    for (const member of members) {
      const { key = "" } = member;
      if (depth > 0 && this.unmasked.includes(key)) continue;
      if (depth === 0 && key === "result") this.spareName(member);
      const isOpaque = depth === 0 ? key === "id" : isProtocol && OPAQUE.has(key);
      if (!this.source(member).startsWith('"')) {
        this.visit(member, depth + 1, isProtocol && (member.key === undefined || STRUCTURE.has(key)));
      } else if (isOpaque || (isMedia && (key === "data" || key === "blob") && !mayBeToken(member))) this.spare(member);
      else if (key === "blob") this.maskBlob(member);
    }
  }

  /** A tool may exempt a field called `result`, which is not the envelope's. */
  private spareName({ start }: Range): void {
    const end = this.text.lastIndexOf('"', start - 1) + 1;
    this.spare({ start: this.text.lastIndexOf('"', end - 2), end });
  }

  private spare({ start, end }: Range, text = this.text.slice(start, end)): void {
    this.spared.push({ start, end, text });
  }

  private maskBlob(member: Span): void {
    const base64 = this.stringAt(member);
    // Anything else is read as the text that it is.
    if (base64 === undefined || /[^\w\s+/=-]/.test(base64)) return;
    const bytes = Buffer.from(base64, "base64");
    const encoding = encodingOf(bytes);
    if (!encoding) {
      if (bytes.length > LONGEST_TOKEN) this.spare(member);
      return;
    }
    const text = bytes.toString(encoding);
    const masked = maskResult(text, this.unmasked);
    if (masked !== text) this.spare(member, `"${Buffer.from(masked, encoding).toString("base64")}"`);
  }

  private source({ start, end }: Range): string {
    return this.text.slice(start, end).trimStart();
  }

  private stringAt(range: Range): string | undefined {
    try {
      return this.source(range).startsWith('"') ? JSON.parse(this.source(range)) : undefined;
    } catch {
      return undefined;
    }
  }
}

const mayBeToken = ({ start, end }: Range) => end - start <= LONGEST_TOKEN;

/** Nothing for bytes that are not text. Servers call most files `application/octet-stream`, so the type is no guide. */
function encodingOf(bytes: Buffer): BufferEncoding | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf16le";
  if (bytes.includes(0)) return undefined;
  return isUtf8(bytes) ? "utf8" : "latin1";
}
