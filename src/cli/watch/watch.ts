import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { GatelatchError, messageOf } from "../../base/errors.ts";
import { visible } from "../../base/text.ts";
import type { OperatorActs } from "../../gate/remote/remote-operator.ts";
import { operate } from "../operate.ts";
import { jsonLine, printPaced } from "../output.ts";
import { Inbox } from "./inbox.ts";
import { hasRoom, render } from "./screen.ts";
import { Terminal } from "./terminal.ts";

const POLL = 200;
const REDRAW = 100;

interface WatchOptions {
  run?: string;
  for: number;
  json?: boolean;
}

export async function watch(options: WatchOptions): Promise<void> {
  const { run, json } = options;
  if (json) return operate((operator) => stream(operator, run), run === undefined ? "wait" : undefined);
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    throw new GatelatchError(
      "bad_usage",
      "`watch` needs a terminal. Use `gatelatch pending`, or `gatelatch watch --json` for a line for each new request.",
    );
  }
  await operate((operator) => interact(operator, options), run === undefined ? "make" : undefined);
}

/** Rests between looks for long enough that very large requests cannot keep the process busy. */
async function* looks<Result>(look: () => Promise<Result>, signal?: AbortSignal): AsyncGenerator<Result> {
  while (!signal?.aborted) {
    const began = performance.now();
    const result = await look();
    const took = performance.now() - began;
    yield result;
    await sleep(Math.max(POLL, Math.min(took * 10, 2000)), undefined, { signal }).catch(() => {});
  }
}

async function stream(operator: OperatorActs, run: string | undefined): Promise<void> {
  let known = new Set<string>();
  for await (const requests of looks(() => operator.pending(run))) {
    if (!(await printPaced(requests.filter(({ id }) => !known.has(id)).map(jsonLine)))) return;
    known = new Set(requests.map(({ id }) => id));
  }
}

async function interact(operator: OperatorActs, { run, for: grant }: WatchOptions): Promise<void> {
  // Before the screen is taken, so that a wrong name or token is an ordinary error.
  const first = await operator.pending(run);
  const leaving = new AbortController();
  let trouble: string | undefined;

  const draw = () => {
    const { size } = terminal;
    terminal.draw(render(inbox, size, trouble));
    if (hasRoom(size)) inbox.noteDrawn();
    else inbox.noteHidden();
  };
  const onEnd = () => leaving.abort();
  const inbox = new Inbox({ operator, grant, onActed: draw, onQuit: onEnd, clock: () => performance.now() });
  const terminal = new Terminal({
    onPress(press) {
      if (leaving.signal.aborted) return;
      inbox.press(press);
      // A long paste is drawn once, by the next tick.
      if (!press.hasty) draw();
    },
    onReshown() {
      inbox.noteHidden();
      draw();
    },
    onEnd,
  });

  const ticks = setInterval(draw, REDRAW);
  const left = once(leaving.signal, "abort");
  const follow = async () => {
    for await (const found of looks(() => operator.pending(run).catch(messageOf), leaving.signal)) {
      trouble = typeof found === "string" ? visible(found) : undefined;
      if (typeof found !== "string") inbox.update(found);
      draw();
    }
  };
  try {
    inbox.update(first);
    draw();
    // Leaving does not wait for a sidecar that is slow to answer.
    await Promise.race([follow(), left]);
  } finally {
    clearInterval(ticks);
    terminal.restore();
  }
}
