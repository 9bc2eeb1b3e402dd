import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import { Message } from "../text/text.tsx";
import { Notice } from "./parts.tsx";

interface DialogProps {
  title: ComponentChildren;
  children: ComponentChildren;
  /** For a dialog that shows lines of a file. */
  wide?: boolean;
  onClose(): void;
  /** The dialog stays open, and says why, if `run` fails. */
  action?: { label: string; danger?: boolean; run(field: (name: string) => string): Promise<unknown> };
}

export function Dialog({ title, children, action, wide, onClose }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const submit = async (form: HTMLFormElement) => {
    const values = new FormData(form);
    setBusy(true);
    try {
      await action?.run((name) => String(values.get(name) ?? "").trim());
      dialog.current?.close();
    } catch (error) {
      setProblem(messageOf(error));
      setBusy(false);
    }
  };

  return (
    <dialog ref={dialog} class={wide ? "wide" : undefined} aria-labelledby={titleId} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit(event.currentTarget);
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        {problem && (
          <Notice tone="deny">
            <Message>{problem}</Message>
          </Notice>
        )}
        <div class="dialog-actions">
          <button type="button" onClick={() => dialog.current?.close()}>
            {action ? "Cancel" : "Close"}
          </button>
          {action && (
            <button type="submit" class={action.danger ? "danger solid" : "primary"} disabled={busy}>
              {action.label}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

export const ReasonField = () => (
  <label class="field">
    Reason <span class="muted">(optional; it is recorded, and the agent is told)</span>
    <input name="reason" maxLength={500} autocomplete="off" />
  </label>
);
