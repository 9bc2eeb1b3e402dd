import { formatDuration } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import { plural, visible } from "../../base/text.ts";
import type { Operator, PendingRequest } from "../../gate/operator.ts";
import { toolLabel } from "../output.ts";
import { Page } from "./page.ts";
import type { Press } from "./terminal.ts";

/** How long a request is on the screen before it can be answered. It outlasts the pause before a held key repeats. */
export const SETTLING = 750;
const LONGEST_REASON = 1000;

/** What the next key answers. It stays with the request for which it was asked, whatever the list does. */
export type Question =
  { kind: "confirm"; text: string; proceed(): void } | { kind: "reason"; request: PendingRequest; typed: string[] };

export interface InboxOptions {
  operator: Pick<Operator, "approve" | "reject" | "kill" | "previewAlways" | "always">;
  /** Milliseconds that a grant lasts. */
  grant: number;
  /** Called when an act has been done, or has failed. */
  onActed(): void;
  onQuit(): void;
  clock(): number;
}

/** What is waiting, what is shown, and what each key does about it. */
export class Inbox {
  requests: PendingRequest[] = [];
  /** Absent when nothing waits, or when what was shown has gone and the next has not been asked for. */
  page: Page | undefined;
  question: Question | undefined;
  message = "";
  readonly options: InboxOptions;
  /** The place in the list of what was shown last. */
  #place = 0;
  #waitsToMoveOn = false;
  #acting = false;
  #answerableAt = Number.POSITIVE_INFINITY;
  /** A list that was read just before an answer may still hold its request. */
  readonly #answered = new Set<string>();

  constructor(options: InboxOptions) {
    this.options = options;
  }

  get position(): number {
    return this.requests.findIndex(({ id }) => id === this.page?.request.id);
  }

  get answerable(): boolean {
    return !this.#acting && this.options.clock() >= this.#answerableAt;
  }

  update(requests: PendingRequest[]): void {
    for (const id of this.#answered) if (!requests.some((request) => request.id === id)) this.#answered.delete(id);
    this.requests = requests.filter(({ id }) => !this.#answered.has(id));
    if (this.#acting) return;
    if (this.page && this.position < 0) {
      // Putting another in its place would give it the key that was meant for this one.
      this.message = `${this.page.request.id} is no longer waiting.`;
      this.#waitsToMoveOn = true;
      this.page = undefined;
    }
    if (this.requests.length === 0) this.#waitsToMoveOn = false;
    if (this.page) this.#place = this.position;
    else if (!this.#waitsToMoveOn && !this.question) this.#open(Math.min(this.#place, this.requests.length - 1));
  }

  /** Call when the page has been drawn. */
  noteDrawn(): void {
    this.#answerableAt = Math.min(this.#answerableAt, this.options.clock() + SETTLING);
  }

  /** Call when the page could not be seen, or has been laid out afresh. */
  noteHidden(): void {
    this.#answerableAt = Number.POSITIVE_INFINITY;
  }

  press(press: Press): void {
    const { question } = this;
    if (question?.kind === "reason") this.#type(question, press);
    else if (question) {
      this.question = undefined;
      if (press.key === "y" && !press.hasty) question.proceed();
      else this.#ignore("Nothing was done.");
    } else if (press.hasty && [...press.key].length === 1 && !" jk".includes(press.key)) {
      this.#ignore("Pasted or typed-ahead keys do nothing.");
    } else if (!this.#move(press.key)) this.#answer(press.key);
  }

  #open(place: number): void {
    const request = this.requests.at(place % this.requests.length);
    this.page = request && new Page(request);
    this.#place = Math.max(0, this.position);
    this.#waitsToMoveOn = false;
    this.noteHidden();
  }

  #move(key: string): boolean {
    const [height, all] = [this.page?.height ?? 0, Number.MAX_SAFE_INTEGER];
    const rows = { up: -1, k: -1, down: 1, j: 1, pageup: -height, pagedown: height, " ": height, home: -all, end: all }[
      key
    ];
    const step = { n: 1, right: 1, tab: 1, p: -1, left: -1 }[key];
    if (key === "q") this.options.onQuit();
    else if (rows !== undefined) this.page?.scroll(rows);
    else if (step === undefined) return false;
    else if (!this.#acting && !(this.page && this.requests.length === 1)) {
      this.message = "";
      this.#open(this.#place + (this.page ? step : Math.min(step, 0)));
    }
    return true;
  }

  #answer(key: string): void {
    const { page } = this;
    if (page?.preview && key === "escape") this.#show(new Page(page.request));
    else if (!page || !(page.preview ? ["y"] : ["a", "A", "w", "r", "K"]).includes(key)) this.#ignore(this.message);
    else if (!this.answerable) this.#ignore("That key came too soon, and did nothing. Read this one first.");
    else if (key === "A") this.#preview(page);
    else if (key === "y") this.#always(page);
    else if (key === "r") this.question = { kind: "reason", request: page.request, typed: [] };
    else if (key === "K") this.#kill(page.request);
    else if (key === "w" && !page.request.grantable) this.message = "This one can only be approved once.";
    else this.#approve(page, key === "w" ? this.options.grant : undefined);
  }

  /** Stray keys mean that someone is typing something else, so the keys that follow are no answer either. */
  #ignore(message: string): void {
    this.message = message;
    this.noteHidden();
  }

  #approve({ request, unseen }: Page, duration: number | undefined): void {
    const { id, fingerprint } = request;
    const done =
      duration === undefined
        ? `Approved ${id}: one call of ${toolLabel(request)}.`
        : `Granted ${id} for ${formatDuration(duration)}. \`gatelatch revoke ${id}\` ends that early.`;
    const proceed = () => this.#act(request, done, this.options.operator.approve(id, { duration, fingerprint }));
    this.#onceSeen(unseen, "Approve", proceed);
  }

  #show(page: Page): void {
    this.page = page;
    this.message = "";
    this.noteHidden();
  }

  #preview(page: Page): void {
    const { request, unseen } = page;
    const proceed = async () => {
      const preview = await this.options.operator.previewAlways(request.id).catch(messageOf);
      // By now another request may be on the screen, or a question about this one.
      if (this.page !== page || this.question || this.#acting) return;
      if (typeof preview === "string") this.message = visible(preview);
      else this.#show(new Page(request, preview));
      this.options.onActed();
    };
    this.#onceSeen(unseen, "Go on", proceed);
  }

  #always({ request, preview, unseen }: Page): void {
    if (!preview?.possible) return;
    const { operator } = this.options;
    const done = `Added to ${visible(preview.file)}.`;
    this.#onceSeen(unseen, "Add it", () => this.#act(request, done, operator.always(request.id, preview.digest)));
  }

  #onceSeen(unseen: number, verb: string, proceed: () => void): void {
    if (unseen === 0) proceed();
    else this.question = { kind: "confirm", text: `${verb} with ${plural(unseen, "line")} not yet shown?`, proceed };
  }

  #kill(request: PendingRequest): void {
    const run = visible(request.run);
    const proceed = () => this.#act(request, `Killed run ${run}.`, this.options.operator.kill(request.run));
    this.question = { kind: "confirm", text: `End run ${run} for good?`, proceed };
  }

  #type({ request, typed }: Extract<Question, { kind: "reason" }>, { key, hasty }: Press): void {
    if (key === "backspace") typed.pop();
    else if (key === "ctrl-u") typed.length = 0;
    else if (key === "escape") this.question = undefined;
    else if (key === "return" || key === "enter") {
      // A line break in pasted text must not end the reason, or the rest would be taken for keys.
      if (hasty) return void typed.push(" ");
      this.question = undefined;
      const reason = typed.slice(0, LONGEST_REASON).join("").trim() || undefined;
      this.#act(request, `Rejected ${request.id}.`, this.options.operator.reject(request.id, reason));
    } else if ([...key].length === 1 && typed.length < LONGEST_REASON) typed.push(key);
  }

  #act({ id }: PendingRequest, done: string, act: Promise<unknown>): void {
    this.#acting = true;
    const succeed = () => {
      this.#answered.add(id);
      this.page = undefined;
      this.#waitsToMoveOn = false;
      return done;
    };
    void act
      .then(succeed, (error) => visible(messageOf(error)))
      .then((message) => {
        this.#acting = false;
        this.update(this.requests);
        this.message = message;
        this.options.onActed();
      });
  }
}
