import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import { Notice, type Tone } from "../kit/parts.tsx";
import { Message } from "../text/text.tsx";

interface Toast {
  tone: Tone;
  message: string;
}

const SHOWN_FOR = 6000;
let show = (_toast: Toast) => {};

export const announce = (message: string, tone: Tone = "allow"): void => show({ tone, message });

export const complain = (error: unknown): void => announce(messageOf(error), "deny");

export function Toasts() {
  const [toast, setToast] = useState<Toast | undefined>(undefined);
  show = setToast;
  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), SHOWN_FOR);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div class="toasts" aria-live="polite">
      {toast && (
        <Notice tone={toast.tone}>
          <Message>{toast.message}</Message>
        </Notice>
      )}
    </div>
  );
}
