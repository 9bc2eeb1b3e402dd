// Masks a text that arrives in pieces. Each piece is read with the text before it, and waits for the next only if it
// ends in what may be the start of a secret, so that an ordinary stream is neither delayed nor read ahead.
import { formats } from "../../policy/token-formats.ts";
import { looksWritten } from "./literals.ts";
import { withMarkers } from "./marker.ts";
import { ResultReader } from "./result-reader.ts";
import { findCertain, merge } from "./scan.ts";
import { matchAt, type Secret } from "./secret.ts";

/** How far back a name, command or URL can give a secret away. */
const CONTEXT = 1024;
/** Any secret is recognised within this many characters, but for a JSON Web Token. */
const MAX_OPEN = 256;
const MAX_TOKEN = 8192;
/** A shorter run without a prefix is taken for a word or a number. */
const MIN_SUSPECT = 8;

/** A piece this long may have been cut anywhere by a buffer. A shorter one ends where its writer chose. */
const MAY_BE_CUT = 512;

const RANDOM = "q7ZxK2vJ9wQ4mXz8Kj3Vb6Wq5Xk1Zr0PfG7hY2tB";
/** Stands for the start of a private key that is longer than the context. */
const KEY_SO_FAR = `Private-Lines: 1\n${RANDOM}`;

const WORD_START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))`;
const TOKEN_BEFORE = new RegExp(String.raw`(?<=([\w+/.:~=$-]{0,${MAX_TOKEN}}))`, "y");
const OPEN_JWT = new RegExp(`${WORD_START}eyJ`);
const LOGIN_BEFORE = new RegExp(String.raw`(?<=:\\?\/\\?\/[^\s/:"]{0,128}:(?!\d{1,5}$)([^\s/"']{1,${MAX_OPEN}}))`, "y");
const PLAIN_WORD = /^[A-Z]?[a-z]{2,}(?![\w+/-])/;
const SETTING = /^[A-Za-z_]\w*=[^=]/;

let anchors: RegExp | undefined;

/** Leaves out the anchors that ordinary words begin with, such as `pat` and `MT`. */
function anchorPattern(): RegExp {
  const written = formats().flatMap(([, each]) => each.split(" "));
  const telling = written.filter((anchor) => !/^(?:[A-Za-z]{2}|[a-z]{3}|-us)$/.test(anchor));
  const patterns = telling.map((anchor) => anchor.replace(/[.$]/g, "\\$&").replace(/^\*|^(?=\w)/, wordStartUnlessStar));
  return new RegExp(patterns.join("|"));
}

const wordStartUnlessStar = (star: string) => (star ? "" : WORD_START);

export class PieceMasker {
  private readonly unmasked: readonly string[];
  /** Some context, and all that has not been settled. The places below are in this text. */
  private text = "";
  private settled = 0;
  private maskedUntil = -1;
  /** The secrets that waiting pieces hold by themselves. */
  private own: Secret[] = [];
  private endsInOwnToken = false;
  private mayBeCut = false;
  private readonly waiting: { end: number; masked: string }[] = [];
  private found: Secret[] = [];

  constructor(unmasked: readonly string[]) {
    this.unmasked = unmasked;
  }

  /**
   * Gives the pieces that are now settled, masked and in order. A piece that `mayBeWhole` could as well be a message by
   * itself, so it is also read alone.
   */
  push(piece: string, mayBeWhole: boolean): string[] {
    const own = mayBeWhole ? this.read(piece) : [];
    const earlier = mayBeWhole && this.startsAnew(piece, own) ? this.endMessage() : [];
    const last = own.at(-1);
    this.endsInOwnToken = last?.end === piece.length && last.detector !== "private-key";
    this.mayBeCut = piece.length >= MAY_BE_CUT;
    const start = this.text.length;
    this.text += piece;
    this.waiting.push({ end: this.text.length, masked: "" });
    this.own = this.own.concat(moved(own, start));
    const joined = mayBeWhole && start === 0 ? [] : this.read(this.text);
    this.found = merge([...joined, ...this.own].map((secret) => ({ ...secret, blocks: true })));
    const isRecognised = this.found.at(-1)?.end === this.text.length;
    const suspectsAny = !mayBeWhole && (this.mayBeCut || this.waiting.length > 1);
    return [...earlier, ...this.settle(isRecognised ? this.text.length : openingOf(this.text, suspectsAny))];
  }

  /** Gives the pieces that still wait. */
  flush(): string[] {
    return this.settle(this.text.length);
  }

  /** Many formats have no fixed length, and like a setting with no value would swallow the next message or line. */
  private startsAnew(piece: string, own: readonly Secret[]): boolean {
    if (!this.endsInOwnToken) return this.text.endsWith("=") && SETTING.test(piece);
    return !this.mayBeCut || own[0]?.start === 0 || PLAIN_WORD.test(piece) || SETTING.test(piece);
  }

  private endMessage(): string[] {
    const waiting = this.flush();
    this.forget(this.text.length);
    return waiting;
  }

  private read(text: string): Secret[] {
    return new ResultReader(this.unmasked).inValue(text, "", false);
  }

  private settle(until: number): string[] {
    const done: string[] = [];
    for (let piece = this.waiting[0]; piece; piece = this.waiting[0]) {
      piece.masked += this.maskUpTo(Math.min(until, piece.end));
      if (piece.end > this.settled) break;
      done.push(piece.masked);
      this.waiting.shift();
    }
    this.trim();
    return done;
  }

  private maskUpTo(end: number): string {
    let from = this.settled;
    if (end <= from) return "";
    this.settled = end;
    const within = this.found.filter((secret) => secret.end > from && secret.start < end);
    const last = within.at(-1);
    // The rest of a secret whose marker has been given needs no other.
    if (within[0] && within[0].start < from && this.maskedUntil === from) from = (within.shift() as Secret).end;
    if (last) this.maskedUntil = Math.min(last.end, end);
    const parts = moved(within, -from).map((secret) => ({ ...secret, start: Math.max(0, secret.start) }));
    return withMarkers(this.text.slice(from, end), parts);
  }

  private trim(): void {
    const last = this.found.at(-1);
    const mayGoOn = last && last.end >= this.settled && last.detector !== "private-key";
    const needed = mayGoOn && last.start > this.settled - MAX_TOKEN ? Math.min(last.start, this.settled) : this.settled;
    const cut = needed - CONTEXT;
    if (cut < MAX_OPEN) return;
    const key = this.found.find(({ end, detector }) => end > cut && detector === "private-key");
    if (key && key.start < cut + MAX_OPEN) this.forget(Math.max(cut, key.start), KEY_SO_FAR);
    else this.forget(cut);
  }

  private forget(cut: number, standIn = ""): void {
    const by = standIn.length - cut;
    this.text = standIn + this.text.slice(cut);
    this.own = moved(this.own, by).filter(({ end }) => end > this.settled + by);
    this.found = moved(this.found, by);
    this.settled += by;
    this.maskedUntil += by;
    for (const piece of this.waiting) piece.end += by;
  }
}

function moved(secrets: readonly Secret[], by: number): Secret[] {
  return secrets.map(({ start, end, detector }) => ({ start: start + by, end: end + by, detector }));
}

/** Where a secret that the text breaks off in may start, or else the text's end. `anyRun` suspects all but words. */
function openingOf(text: string, anyRun: boolean): number {
  const end = text.length;
  if (/[\s"']/.test(text.at(-1) ?? " ")) return end;
  const before = (pattern: RegExp) => matchAt(pattern, text, end)?.[1] ?? "";
  const restFrom = (pattern: RegExp, word: string) => (pattern.test(word) ? word.length - word.search(pattern) : 0);
  const token = before(TOKEN_BEFORE);
  const run = token.slice(-MAX_OPEN);
  anchors ??= anchorPattern();
  const lengths = [
    restFrom(anchors, run),
    restFrom(OPEN_JWT, token),
    before(LOGIN_BEFORE).length,
    anyRun && run.length >= MIN_SUSPECT && !looksWritten(run) ? run.length : 0,
    openByPlace(text.slice(-2 * CONTEXT)),
  ];
  return end - Math.max(...lengths);
}

/** How much of the text's end would belong to a secret if random characters followed, as after `password=`. */
function openByPlace(text: string): number {
  const secret = findCertain(`${text}${RANDOM}"`).find(({ end }) => end > text.length);
  return secret ? Math.min(text.length - secret.start, MAX_OPEN) : 0;
}
