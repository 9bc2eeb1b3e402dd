import { Notice } from "../kit/parts.tsx";
import { Message } from "../text/text.tsx";

/** Why something could not be done, if it could not. */
export function Problem({ children }: { children: string | undefined }) {
  if (!children) return null;
  return (
    <Notice tone="deny">
      <span class="as-written">
        <Message>{children}</Message>
      </span>
    </Notice>
  );
}
