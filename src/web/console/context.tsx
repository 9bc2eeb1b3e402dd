import type { Violation } from "../../base/decision.ts";
import { leavesOf } from "../../base/json/leaves.ts";
import type { Json } from "../../base/json/value.ts";
import { Icon } from "../kit/icon.tsx";
import { Fields } from "./fields.tsx";

/** What trusted code saw. It has a frame of its own, which nothing in the arguments can imitate. */
export function Context({ context, violations }: { context: Json; violations: Violation[] }) {
  const changed = violations.some(({ code }) => code === "context_changed");
  const leaves = leavesOf(context, "context");
  const byField = violations.filter(({ field }) => field !== "context");
  return (
    <section class={`context ${changed ? "ask" : "accent"} ${leaves[0]?.[0] === "context" ? "single" : ""}`}>
      <header>
        <Icon name="eye" />
        <h3>Context, seen by trusted code</h3>
        {changed && <span class="badge ask">changed</span>}
        <p class="muted">
          {changed ? "It is no longer what was first seen for this call." : "The model did not supply this."}
        </p>
      </header>
      <Fields leaves={leaves} violations={byField} tone="ask" />
    </section>
  );
}
