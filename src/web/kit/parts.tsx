import type { ComponentChildren } from "preact";
import type { Verdict } from "../../base/decision.ts";
import type { Label } from "../../base/labels.ts";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = Verdict | "plain";

export const VerdictBadge = ({ verdict }: { verdict: Verdict }) => (
  <span class={`badge ${verdict}`}>
    <Icon name={verdict} />
    {verdict}
  </span>
);

export const LabelBadge = ({ label }: { label: Label }) => <span class={`badge tag ${label}`}>{label}</span>;

export function Empty({ icon, title, children }: { icon: IconName; title: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Notice({ tone = "ask", children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "deny" ? "alert" : "status"}>
      <Icon name={tone === "allow" ? "allow" : "warning"} />
      <div>{children}</div>
    </div>
  );
}

/** The mark on anything that is not shown yet. */
export const Fold = ({ onOpen, children }: { onOpen(): void; children: ComponentChildren }) => (
  <button type="button" class="fold" onClick={onOpen}>
    {children}
  </button>
);

/** Parts of a whole, each from 0 to 1. The figures always stand beside it in words. */
export const Meter = ({ parts }: { parts: [tone: Tone | "accent", share: number][] }) => (
  <span class="meter" aria-hidden="true">
    {parts.map(([tone, share]) => share > 0 && <span key={tone} class={tone} style={{ width: `${share * 100}%` }} />)}
  </span>
);
