import { GatelatchError } from "../../base/errors.ts";
import type { Placed, PolicySource } from "../data.ts";
import type { Problem } from "../errors.ts";

export type Scalar = string | number | boolean | null;

export interface Position {
  line: number;
  column: number;
}

/** A value in a policy file, with where it stands. */
export interface Node {
  content: Scalar | Node[] | Map<string, Node>;
  /** A scalar as it was typed, without quotes, so that `0.10` keeps its digits. */
  text: string;
  at: Position;
  /** Where its key stands, if it is a member of a map. */
  keyAt?: Position;
  /** Something inside it was invalid, and has been reported and left out. */
  damaged?: boolean;
}

/** A file that is being read, and the problems found in it so far. */
export class Reading {
  readonly source: PolicySource;
  readonly problems: Problem[] = [];

  constructor(source: PolicySource) {
    this.source = source;
  }

  report({ line, column }: Position, message: string): void {
    this.problems.push({ file: this.source.name, line, column, message });
  }
}

type Maps<T> = Exclude<T, Scalar | undefined | readonly unknown[]>;
type Item<T> = T extends readonly (infer I)[] ? I : T;

/** A typed view of a node that is known to fit the schema of `T`. */
export class Spot<T> {
  readonly node: Node;
  readonly reading: Reading;

  constructor(node: Node, reading: Reading) {
    this.node = node;
    this.reading = reading;
  }

  /** Its value if it is a scalar, and otherwise undefined. */
  get scalar(): Extract<T, Scalar> | ([Maps<T>] extends [never] ? never : undefined) {
    const { content } = this.node;
    return (typeof content === "object" ? undefined : content) as this["scalar"];
  }

  /** Such as `gatelatch.yaml:24`. */
  get rule(): string {
    return `${this.reading.source.name}:${(this.node.keyAt ?? this.node.at).line}`;
  }

  get placed(): Placed<this["scalar"]> {
    return { value: this.scalar, rule: this.rule };
  }

  get<K extends keyof Maps<T> & string>(key: K): Spot<NonNullable<Maps<T>[K]>> | undefined {
    const { content } = this.node;
    const member = content instanceof Map ? content.get(key) : undefined;
    return member && new Spot(member, this.reading);
  }

  /** A member that the schema requires. */
  required<K extends keyof Maps<T> & string>(key: K): Spot<NonNullable<Maps<T>[K]>> {
    const member = this.get(key);
    if (!member) throw new GatelatchError("policy_invalid", `${this.rule}: \`${key}\` is missing.`);
    return member;
  }

  members(): [string, Spot<NonNullable<Maps<T>[keyof Maps<T>]>>][] {
    const { content } = this.node;
    return content instanceof Map ? [...content].map(([key, member]) => [key, new Spot(member, this.reading)]) : [];
  }

  /** A list's items. One value on its own counts as a list of one, and nothing as an empty list. */
  items(): Spot<Item<T>>[] {
    const { content } = this.node;
    if (content === null) return [];
    return (Array.isArray(content) ? content : [this.node]).map((item) => new Spot(item, this.reading));
  }

  report(problem: string | undefined): void {
    if (problem !== undefined) this.reading.report(this.node.at, problem);
  }

  reportKey(problem: string | undefined): void {
    if (problem !== undefined) this.reading.report(this.node.keyAt ?? this.node.at, problem);
  }
}
