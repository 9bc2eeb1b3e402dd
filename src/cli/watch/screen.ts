import { formatDuration } from "../../base/duration.ts";
import { plural, visible } from "../../base/text.ts";
import { paint, timeLeft, toolLabel } from "../output.ts";
import type { Inbox } from "./inbox.ts";
import type { Size } from "./terminal.ts";
import { cut } from "./wrap.ts";

const SMALLEST: Size = { columns: 40, rows: 10 };
/** The heading, two rules, the message and two rows of keys. */
const FRAME_ROWS = 6;

export function hasRoom({ columns, rows }: Size): boolean {
  return columns >= SMALLEST.columns && rows >= SMALLEST.rows;
}

/** Every row of the screen. `trouble` says why the list may be out of date. */
export function render(inbox: Inbox, size: Size, trouble: string | undefined): string[] {
  const { columns, rows } = size;
  if (!hasRoom(size)) return padded([cut("Make the window larger.", columns)], rows);
  const { page } = inbox;
  const height = rows - FRAME_ROWS;
  const body = page?.show(columns, height) ?? ["", cut(emptyText(inbox), columns)];
  return [
    cut(heading(inbox), columns),
    rule(page?.above ? `↑ ${plural(page.above, "more line")}` : "", columns),
    ...padded(body, height),
    rule(page?.below ? `↓ ${plural(page.below, "more line")}` : "", columns),
    ...foot(inbox, columns, trouble).map((row) => cut(row, columns)),
  ];
}

function padded(rows: string[], height: number): string[] {
  return Array.from({ length: height }, (_, index) => rows[index] ?? "");
}

function emptyText({ requests, question }: Inbox): string {
  if (requests.length === 0) return "  Nothing is waiting.";
  return question ? "" : "  Press n to see the next.";
}

function heading({ page, position, requests }: Inbox): string {
  const name = paint("bold", "Gatelatch");
  if (!page || position < 0) return `${name}  ${requests.length} waiting`;
  const { request } = page;
  return `${name}  ${position + 1} of ${requests.length}  ${timeLeft(request.expiresAt)} left  ${toolLabel(request)}`;
}

function rule(mark: string, columns: number): string {
  if (!mark) return paint("dim", "─".repeat(columns));
  return `${paint("dim", "──")} ${paint("yellow", mark)} ${paint("dim", "─".repeat(columns - mark.length - 4))}`;
}

function foot(inbox: Inbox, columns: number, trouble: string | undefined): string[] {
  const { question, page, message, options, answerable } = inbox;
  if (question?.kind === "confirm")
    return [paint("yellow", question.text), keys({ y: "yes", "any other key": "no" }), ""];
  if (question) {
    const prompt = `Reason for ${question.request.id}: `;
    const typed = [...visible(question.typed.join(""))];
    const room = columns - prompt.length - 1;
    const tail = typed.slice(typed.every((each) => each <= "~") ? -room : -(room >> 1)).join("");
    return [
      `${prompt}${tail}_`,
      keys({ Enter: "reject", Esc: "go back" }),
      paint("dim", "The agent is told the reason."),
    ];
  }
  const status = trouble ? paint("red", trouble) : message;
  const grant = formatDuration(options.grant);
  const isWide = columns >= 64;
  const answers = {
    a: isWide ? "approve once" : "once",
    ...(page?.request.grantable && { w: isWide ? `approve for ${grant}` : grant }),
    A: "always",
    r: "reject",
  };
  const scroll = { [isWide ? "↑ ↓ space" : "↑ ↓"]: "scroll" };
  const moves = {
    "n p": isWide ? "next, previous" : "next",
    ...scroll,
    K: isWide ? "kill the run" : "kill",
    q: "quit",
  };
  if (page?.preview) {
    const choices = { ...(page.preview.possible && { y: "add it" }), Esc: "go back" };
    return [status, keys(choices, answerable), keys({ ...scroll, q: "quit" })];
  }
  return page ? [status, keys(answers, answerable), keys(moves)] : [status, "", keys({ q: "quit" })];
}

function keys(meanings: Record<string, string>, live = true): string {
  const each = Object.entries(meanings).map(([key, meaning]) => `${live ? paint("bold", key) : key} ${meaning}`);
  return live ? each.join("   ") : paint("dim", each.join("   "));
}
