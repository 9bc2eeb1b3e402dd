import { PieceMasker } from "../../gate/results.ts";

/** Masks one value. Without `unmasked`, nothing is masked. */
export interface Masking {
  mask(value: unknown): unknown;
  unmasked: readonly string[] | undefined;
  /** Set where a stream's texts are surely not separate messages. */
  isOneText?: boolean;
}

/** A NUL among this many first bytes marks a binary stream, such as an archive, which a marker would ruin. */
const SNIFFED = 512;

/** Masks a stream's values in order. Its texts or bytes are read as one text, so some may come out later. */
class Values {
  private readonly masking: Masking;
  private readonly pieces: PieceMasker | undefined;
  /** For each piece that waits, what gives it back its form. */
  private readonly forms: ((text: string) => unknown[])[] = [];
  private bytes = 0;
  private isBinary = false;

  constructor(masking: Masking) {
    this.masking = masking;
    this.pieces = masking.unmasked && new PieceMasker(masking.unmasked);
  }

  push(value: unknown): unknown[] {
    if (this.pieces && typeof value === "string") {
      this.forms.push((text) => [text]);
      return this.restore(this.pieces.push(value, !this.masking.isOneText));
    }
    if (!this.pieces || !(value instanceof Uint8Array) || !this.isText(value)) {
      return [...this.flush(), this.masking.mask(value)];
    }
    // Latin-1 gives every byte back as it was, whatever the encoding and wherever a character is split.
    const form = Buffer.isBuffer(value) ? (bytes: Buffer) => bytes : (bytes: Buffer) => new Uint8Array(bytes);
    this.forms.push((text) => (text === "" ? [] : [form(Buffer.from(text, "latin1"))]));
    const text = Buffer.from(value.buffer, value.byteOffset, value.length).toString("latin1");
    return this.restore(this.pieces.push(text, false));
  }

  flush(): unknown[] {
    return this.restore(this.pieces?.flush() ?? []);
  }

  private restore(texts: string[]): unknown[] {
    return this.forms.splice(0, texts.length).flatMap((form, index) => form(texts[index] as string));
  }

  private isText(bytes: Uint8Array): boolean {
    this.isBinary ||= this.bytes < SNIFFED && bytes.subarray(0, SNIFFED - this.bytes).includes(0);
    this.bytes += bytes.length;
    return !this.isBinary;
  }
}

type Step = IteratorResult<unknown>;

/**
 * The same steps, masked. It is no generator, since one cannot be ended before its first read or during a read.
 * `note` is shown each value as it was.
 */
export function maskSteps(
  steps: AsyncIterator<unknown, unknown, unknown>,
  masking: Masking,
  note?: (value: unknown) => void,
): Required<AsyncIterableIterator<unknown, unknown, unknown>> {
  const values = new Values(masking);
  let ready: unknown[] = [];
  /** The source's end or failure, which comes after the values that were held back. */
  let ending: (() => Promise<Step>) | undefined;
  let turn: Promise<unknown> = Promise.resolve();

  const masked = ({ done, value }: Step) => ({ done, value: masking.mask(value) }) as Step;
  const failed = (error: unknown) => Promise.reject(masking.mask(error));

  async function take(sent: unknown): Promise<Step> {
    for (let given = sent; ready.length === 0 && !ending; given = undefined) {
      try {
        const step = await steps.next(given);
        if (step.done) ending = async () => masked(step);
        else note?.(step.value);
        ready = step.done ? values.flush() : values.push(step.value);
      } catch (error) {
        ending = () => failed(error);
        ready = values.flush();
      }
    }
    if (ready.length > 0 || !ending) return { done: false, value: ready.shift() };
    return ending().finally(drop);
  }

  function drop(): void {
    values.flush();
    ready = [];
    ending = undefined;
  }

  function interrupt(act: () => Promise<Step>): Promise<Step> {
    drop();
    return act().then(masked, failed);
  }

  return {
    next(sent) {
      const step = turn.then(() => take(sent));
      turn = step.catch(() => {});
      return step;
    },
    return: (value) => interrupt(async () => steps.return?.(value) ?? { done: true, value }),
    throw: (error) => interrupt(async () => steps.throw?.(error) ?? Promise.reject(error)),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
