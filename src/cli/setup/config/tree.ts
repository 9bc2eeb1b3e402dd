export interface Span {
  start: number;
  end: number;
}

/** Text to put in place of a span. */
export interface Splice extends Span {
  text: string;
}

/** A value in a config file, and where it is written. */
export interface Node extends Span {
  kind: "table" | "list" | "scalar";
  scalar?: Scalar;
  key?: string;
  /** Every place that spells `key`. TOML can repeat it, in headers and dotted keys. */
  keySpans: Span[];
  /** Where the member begins, with its key. */
  memberStart: number;
  parent?: Node;
  children: Node[];
}

/** A value's text, to be written as it is. */
export class Raw {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Scalar = string | number | boolean | null;
export type Written = Scalar | Raw | Written[] | { [key: string]: Written };
export type Members = Record<string, Written>;

/** Follows keys down from a node. Of two equal keys the last counts, as it does for the hosts. */
export function at(node: Node | undefined, ...keys: string[]): Node | undefined {
  return keys.reduce((table, key) => table?.children.findLast((child) => child.key === key), node);
}

export function membersOf(node: Node | undefined): Node[] {
  return node?.kind === "table" ? [...new Map(node.children.map((child) => [child.key, child])).values()] : [];
}

export function itemsOf(node: Node | undefined): Node[] {
  return node?.kind === "list" ? node.children : [];
}

export function textOf(node: Node | undefined): string | undefined {
  return typeof node?.scalar === "string" ? node.scalar : undefined;
}

export function dataOf(node: Node): Written {
  if (node.kind === "table") return Object.fromEntries(node.children.map((child) => [child.key, dataOf(child)]));
  return node.kind === "list" ? node.children.map(dataOf) : (node.scalar ?? null);
}

export function pathOf(node: Node): string[] {
  return node.parent ? [...pathOf(node.parent), node.key ?? ""] : [];
}

export function insertion(offset: number, text: string): Splice {
  return { start: offset, end: offset, text };
}

export function deletion(start: number, end: number): Splice {
  return { start, end, text: "" };
}

/** Splices must not overlap. Those at one place keep their order. */
export function spliced(text: string, splices: Splice[]): string {
  let result = "";
  let done = 0;
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done);
}
