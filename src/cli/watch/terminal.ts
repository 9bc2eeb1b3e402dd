import { emitKeypressEvents, type Key } from "node:readline";

/** Another screen, with no cursor and no wrapping, on which pasted text comes marked as such. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
/** No hand presses two keys within this many milliseconds. */
const TOGETHER = 20;
const ENDINGS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

export interface Press {
  /** A printable character, or a name such as `up` or `ctrl-c`. */
  key: string;
  /** It was pasted, or came in a burst, so it may not be an answer to what is on the screen. */
  hasty: boolean;
}

export interface Size {
  columns: number;
  rows: number;
}

export interface TerminalEvents {
  onPress(press: Press): void;
  /** The screen has changed its size, or has come back after being someone else's. */
  onReshown(): void;
  onEnd(): void;
}

/** The terminal, taken over until `restore` or until the process exits, however that comes about. */
export class Terminal {
  readonly #events: TerminalEvents;
  #burst: Press[] = [];
  #pasting = false;
  #drawn = "";
  #held = false;

  constructor(events: TerminalEvents) {
    this.#events = events;
    process.on("exit", () => this.restore());
    for (const signal of ENDINGS) process.on(signal, events.onEnd);
    process.on("SIGTSTP", () => this.#suspend()).on("SIGCONT", () => this.#resume());
    process.stdout.on("resize", () => {
      this.#drawn = "";
      events.onReshown();
    });
    emitKeypressEvents(process.stdin);
    process.stdin.on("keypress", (text, key) => this.#take(text, key));
    process.stdin.on("end", events.onEnd).on("error", events.onEnd);
    this.#hold();
  }

  get size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  draw(rows: string[]): void {
    const frame = rows.map((row, index) => `\x1b[${index + 1}H\x1b[2K${row}`).join("");
    if (this.#held && frame !== this.#drawn) process.stdout.write(frame);
    this.#drawn = frame;
  }

  restore(): void {
    if (!this.#held) return;
    this.#held = false;
    process.stdout.write(LEAVE);
    process.stdin.setRawMode(false);
  }

  #hold(): void {
    this.#held = true;
    this.#drawn = "";
    process.stdin.setRawMode(true);
    process.stdout.write(ENTER);
  }

  #suspend(): void {
    if (process.platform === "win32") return;
    this.restore();
    process.kill(process.pid, "SIGSTOP");
  }

  #resume(): void {
    // After a SIGSTOP from elsewhere, the shell has changed the terminal's mode behind Node's back.
    this.restore();
    this.#hold();
    this.#events.onReshown();
  }

  #take(text: string | undefined, { name, ctrl, meta }: Key): void {
    if (name === "paste-start" || name === "paste-end") {
      this.#pasting = name === "paste-start";
      return;
    }
    const isPrintable = text !== undefined && !/\p{Cc}/u.test(text);
    const key = isPrintable ? text : `${ctrl ? "ctrl-" : meta && name !== "escape" ? "alt-" : ""}${name}`;
    if (key === "ctrl-c") this.#events.onEnd();
    else if (key === "ctrl-z" && !this.#pasting) this.#suspend();
    else if (this.#burst.push({ key, hasty: this.#pasting }) === 1) setTimeout(() => this.#deliver(), TOGETHER);
  }

  #deliver(): void {
    const burst = this.#burst;
    this.#burst = [];
    for (const { key, hasty } of burst) this.#events.onPress({ key, hasty: hasty || burst.length > 1 });
  }
}
