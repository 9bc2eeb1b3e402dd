import type { EarlierCall } from "../../base/conversation.ts";
import { exactTime, toolName } from "../kit/format.ts";
import { LabelBadge } from "../kit/parts.tsx";
import { Text } from "../text/text.tsx";

/** The calls that brought labels into a conversation. */
export function EarlierCalls({ calls }: { calls: EarlierCall[] }) {
  const drawCall = (call: EarlierCall) => (
    <li>
      <span>
        <LabelBadge label={call.label} />
      </span>
      <CallLine name={toolName(call)} {...call} />
    </li>
  );
  return <ul class="calls">{calls.map(drawCall)}</ul>;
}

interface CallLineProps {
  name?: string;
  gist: string;
  run?: string | undefined;
  seq: number;
  at: string;
}

/** A past call in brief, and where its record is. */
export function CallLine({ name, gist, run = "", seq, at }: CallLineProps) {
  return (
    <p class="call-line">
      <span>
        {name !== undefined && (
          <strong>
            <Text>{name}</Text>
          </strong>
        )}{" "}
        <Text>{gist}</Text>
      </span>
      <span class="muted">
        <Text>{run}</Text> #{seq}, {exactTime(at)}
      </span>
    </p>
  );
}
