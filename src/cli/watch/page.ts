import type { AlwaysPreview } from "../../base/always.ts";
import type { PendingRequest } from "../../gate/operator.ts";
import { previewLines } from "../always-lines.ts";
import { linesOf } from "../request-lines.ts";
import { wrap } from "./wrap.ts";

/** One request laid out for the screen: which rows are in view, and which ever have been. */
export class Page {
  readonly request: PendingRequest;
  /** If it is given, the page shows this in place of the call. */
  readonly preview: AlwaysPreview | undefined;
  #rows: string[] = [];
  #seen = new Set<number>();
  #width = 0;
  #height = 1;
  #top = 0;

  constructor(request: PendingRequest, preview?: AlwaysPreview) {
    this.request = request;
    this.preview = preview;
  }

  get above(): number {
    return this.#top;
  }

  get below(): number {
    return Math.max(0, this.#rows.length - this.#top - this.#height);
  }

  get unseen(): number {
    return this.#rows.length - this.#seen.size;
  }

  get height(): number {
    return this.#height;
  }

  scroll(rows: number): void {
    this.#top = Math.max(0, Math.min(this.#top + rows, this.#rows.length - this.#height));
  }

  /** The rows to draw, which from now on count as seen. */
  show(width: number, height: number): string[] {
    if (width !== this.#width) this.#layOut(width);
    this.#height = height;
    this.scroll(0);
    const rows = this.#rows.slice(this.#top, this.#top + height);
    for (let index = 0; index < rows.length; index++) this.#seen.add(this.#top + index);
    return rows;
  }

  #layOut(width: number): void {
    const wasRead = this.#rows.length > 0 && this.unseen === 0;
    const lines = this.preview ? previewLines(this.preview) : linesOf(this.request);
    this.#rows = lines.flatMap((line) => wrap(line, width));
    this.#seen = new Set(wasRead ? this.#rows.keys() : []);
    this.#width = width;
  }
}
