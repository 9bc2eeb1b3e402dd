import type { Rolldown } from "tsdown";

const EXAMPLES = ["passes", "allowed", "asks", "refuses"];

/** Leaves the examples in the tables of shell programs out of a bundle. Only tests read them, and every hook would. */
export function dropExamples(): Rolldown.Plugin {
  return {
    name: "drop-examples",
    transform: {
      filter: { id: /engine[/\\]shell[/\\]programs[/\\]/ },
      handler(code) {
        const kept: string[] = [];
        let from = 0;
        for (const { start, end } of examplesIn(this.parse(code, { lang: "ts" }))) {
          kept.push(code.slice(from, start));
          from = code[end] === "," ? end + 1 : end;
        }
        return kept.join("") + code.slice(from);
      },
    },
  };
}

interface Node {
  type?: string;
  key?: { name?: string };
  value?: Node;
  start: number;
  end: number;
}

function examplesIn(value: unknown): Node[] {
  if (typeof value !== "object" || value === null) return [];
  const node = value as Node;
  const isList = node.type === "Property" && node.value?.type === "ArrayExpression";
  return isList && EXAMPLES.includes(node.key?.name ?? "") ? [node] : Object.values(node).flatMap(examplesIn);
}
