import { VERDICTS } from "../../../base/decision.ts";
import type { RecordPage } from "../../../doors/console/protocol.ts";
import { grouped } from "../../kit/format.ts";
import { Meter } from "../../kit/parts.tsx";
import { Text } from "../../text/text.tsx";
import type { Narrowing } from "./filters.tsx";
import { Plot } from "./plot.tsx";

export function Figures({ page: { counts, plot, rules, progress }, narrow }: Narrowing & { page: RecordPage }) {
  if (VERDICTS.every((verdict) => counts[verdict] === 0)) return null;
  const partial = progress < 1 && <span class="muted"> so far</span>;
  return (
    <div class="figures">
      <section class="card">
        <header class="card-head">
          <h2>Verdicts over time{partial}</h2>
          <p class="legend">
            {VERDICTS.map((verdict) => (
              <span key={verdict} class={verdict}>
                <strong>{grouped(counts[verdict])}</strong> {verdict}
              </span>
            ))}
          </p>
        </header>
        <Plot plot={plot} onPick={(since, until) => narrow({ since, until })} />
      </section>
      <section class="card">
        <header class="card-head">
          <h2>Most-hit rules{partial}</h2>
        </header>
        {rules.length === 0 && <p class="muted padded">No rule asked or refused.</p>}
        <ul class="rules">
          {rules.map(({ rule, code, count }) => (
            <li key={`${rule} ${code}`}>
              <button type="button" onClick={() => narrow({ rule, code })}>
                <span class="clip">
                  <span class="mono">{code}</span>{" "}
                  <span class="muted">
                    <Text>{rule}</Text>
                  </span>
                </span>
                <strong>{grouped(count)}</strong>
                <Meter parts={[[code === "needs_human" ? "ask" : "deny", count / (rules[0]?.count ?? 1)]]} />
              </button>
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}
