import { type ChildProcess, fork } from "node:child_process";
import { type ErrorCode, GatelatchError } from "../../base/errors.ts";
import type { Jobs } from "./reader.ts";

const IDLE = 30 * 60_000;

type Answer = { output: unknown; problem?: undefined } | { problem: string; code?: ErrorCode | undefined };

/** Reads records in a process of its own, started when first needed, so that no query can hold up an admission. */
export class ReaderProcess {
  private readonly home: string;
  private readonly waiting: ((answer: Answer) => void)[] = [];
  private child: ChildProcess | undefined;
  private idle: NodeJS.Timeout | undefined;

  constructor(home: string) {
    this.home = home;
  }

  async run<Job extends keyof Jobs>(
    job: Job,
    input: Parameters<Jobs[Job]>[0],
  ): Promise<Awaited<ReturnType<Jobs[Job]>>> {
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.stop(), IDLE).unref();
    this.child ??= this.start();
    this.child.send({ job, input });
    const answer = await new Promise<Answer>((resolve) => this.waiting.push(resolve));
    if (answer.problem !== undefined) throw new GatelatchError(answer.code ?? "store_unavailable", answer.problem);
    return answer.output as Awaited<ReturnType<Jobs[Job]>>;
  }

  stop(): void {
    this.child?.kill();
    this.child = undefined;
    for (const answer of this.waiting.splice(0)) answer({ problem: "Reading the records was cut short. Try again." });
  }

  private start(): ChildProcess {
    // This module runs from dist/cli/.
    const child = fork(new URL("../cli.js", import.meta.url), ["console-reader"], {
      env: { ...process.env, GATELATCH_HOME: this.home },
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    const lost = () => this.child === child && this.stop();
    return child
      .on("message", (answer: Answer) => this.child === child && this.waiting.shift()?.(answer))
      .on("error", lost)
      .on("exit", lost);
  }
}
