import type { Outcome, RecordView } from "../../../doors/console/protocol.ts";
import { counted, dayAndTime } from "../../kit/format.ts";
import type { Tone } from "../../kit/parts.tsx";

const OUTCOMES: Record<Outcome, [Tone, string]> = {
  ok: ["plain", "done"],
  error: ["deny", "failed"],
  input_required: ["plain", "wanted input"],
  not_sent: ["plain", "not sent"],
  task: ["ask", "task started"],
  cancelled: ["ask", "cancelled"],
  lost: ["ask", "reply lost"],
};

export function OutcomeBadge({ outcome, unreported }: { outcome?: Outcome | null; unreported?: boolean }) {
  const [tone, words] = outcome ? OUTCOMES[outcome] : unreported ? ["plain", "not reported"] : ["ask", "no outcome"];
  return <span class={`badge ${tone}`}>{words}</span>;
}

const NAMED = 8;

function actionOf({ kind, tool, tools = {}, added = [], file, label, until }: RecordView): string | undefined {
  const names = Object.keys(tools);
  const listed = names.slice(0, NAMED).join(", ") + (names.length > NAMED ? ", …" : "");
  switch (kind) {
    case "pin":
      return `${counted(names.length, "tool")} pinned at first sight: ${listed}`;
    case "late":
      return `listed ${counted(names.length, "new tool")}: ${listed}`;
    case "change":
      return `changed ${counted(names.length, "pinned tool")}: ${listed}`;
    case "accept":
      return `new definition of ${listed} accepted`;
    case "forget":
      return tool === undefined ? "all pins forgotten" : "pin forgotten";
    case "always":
      return `${added.join(", ")} added to ${file?.split(/[\\/]/).at(-1)}`;
    case "move":
      return label && `ledger moved to ${label}`;
    case "restore":
      return `restored from a backup${until ? ` of ${dayAndTime(until)}` : ""}`;
    default:
      return undefined;
  }
}

/** What an act did, who did it and why, in a line. */
export function deedOf(record: RecordView): string {
  const { by, reason } = record;
  const isNobody = !by || by === "server" || by === "context";
  const deed = [actionOf(record), !isNobody && `by ${by}`].filter(Boolean).join(" ");
  return [deed, reason].filter(Boolean).join(": ");
}
