import type { AlwaysPreview, ChangedLine } from "../../../base/always.ts";
import { Dialog } from "../../kit/dialog.tsx";
import { Icon } from "../../kit/icon.tsx";
import { Notice } from "../../kit/parts.tsx";
import { Message, Text } from "../../text/text.tsx";
import { allowAlways } from "../api.ts";
import { Rows } from "./diff.tsx";
import type { Row } from "./rows.ts";

interface AlwaysProps {
  preview: AlwaysPreview;
  unread: boolean;
  onAdded(): void;
  onClose(): void;
}

const rowOf = ({ change, line, text }: ChangedLine): Row => ({
  sign: change === "added" ? "+" : "-",
  text,
  numbers: [undefined, line],
});

const drawSentence = (sentence: string) => (
  <li>
    <Message>{sentence}</Message>
  </li>
);

export function AlwaysDialog({ preview, unread, onAdded, onClose }: AlwaysProps) {
  if (!preview.possible)
    return (
      <Dialog title="No rule can let this call pass" onClose={onClose}>
        <ul class="covers">{preview.reasons.map(drawSentence)}</ul>
        <p class="muted">The policy is unchanged, and the request is still waiting.</p>
      </Dialog>
    );
  const action = { label: "Add to policy", run: () => allowAlways(preview).then(onAdded) };
  return (
    <Dialog title="Always allow" wide action={action} onClose={onClose}>
      <div class="card diff one-side">
        <p class="diff-head">
          <Icon name="file" />
          <span class="mono">
            <Text>{preview.file}</Text>
          </span>
        </p>
        <Rows rows={preview.lines.map(rowOf)} />
      </div>
      <p>In every run under this policy, that lets through:</p>
      <ul class="covers">{preview.additions.map(({ covers }) => drawSentence(covers))}</ul>
      {unread && <Notice>You have not seen all of this call, which will pass too.</Notice>}
      <p class="muted">Exactly these lines change. If the file is edited in the meantime, nothing is added.</p>
    </Dialog>
  );
}
