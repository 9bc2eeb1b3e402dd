import type { EarlierCall } from "../../../base/conversation.ts";
import { LABELS } from "../../../base/labels.ts";
import type { HeldLabels } from "../../../doors/console/protocol.ts";
import { counted } from "../../kit/format.ts";
import { LabelBadge } from "../../kit/parts.tsx";
import { EarlierCalls } from "../earlier-calls.tsx";

export function Conversations({ held: { conversations, older } }: { held: HeldLabels }) {
  const drawConversation = (calls: EarlierCall[]) => {
    const labels = LABELS.filter((label) => calls.some((call) => call.label === label));
    return (
      <details key={`${calls[0]?.run} ${calls[0]?.seq}`}>
        <summary>
          <span>{conversations.length > 1 ? "A conversation" : "Its conversation"} holds</span>
          {labels.map((label) => (
            <LabelBadge key={label} label={label} />
          ))}
          {labels.length > 1 && <span class="muted">Together they hold back outbound calls.</span>}
          <span class="opener">Calls</span>
        </summary>
        <EarlierCalls calls={calls} />
      </details>
    );
  };
  return (
    <div class="conversations">
      {conversations.map(drawConversation)}
      {older > 0 && <p class="muted">And {counted(older, "older conversation")} with labels.</p>}
    </div>
  );
}
