import type { Finding, Reconciliation } from "../../../doors/console/protocol.ts";
import { counted, exactTime, grouped, toolName } from "../../kit/format.ts";
import { Notice, type Tone } from "../../kit/parts.tsx";
import { Message, Text } from "../../text/text.tsx";

const KINDS: Record<Finding["kind"], [Tone, string]> = {
  unadmitted: ["deny", "unadmitted"],
  duplicate: ["deny", "duplicate"],
  different: ["deny", "different"],
  despite_error: ["deny", "despite error"],
  no_effect: ["ask", "no effect"],
  uncomparable: ["ask", "uncomparable"],
  confirmed: ["allow", "confirmed"],
  failed: ["plain", "failed"],
};

export function Findings({ result }: { result: Reconciliation }) {
  const { ok, tools, compared, effects, skipped, admissions, retries, matched, counts, notes, findings } = result;
  const total = Object.values(counts).reduce((sum, count) => sum + count);
  const pairs = compared.map(
    ({ field, column, as }) => `\`${field === column ? field : `${field}=${column}`}\` (${as})`,
  );
  const basis =
    tools.length > 0 && pairs.length > 0 ? [`Compared calls of \`${tools.join("`, `")}\` by ${pairs.join(", ")}.`] : [];
  const found = Object.entries(KINDS).flatMap(([kind, [, words]]) => {
    const count = counts[kind as Finding["kind"]];
    return count > 0 ? `, ${grouped(count)} ${words}` : [];
  });
  return (
    <>
      <Notice tone={ok ? "allow" : "deny"}>
        <strong>{ok ? "Reconciled." : "Not reconciled."}</strong> {counted(effects, "effect")}
        {skipped > 0 && ` (${grouped(skipped)} more left out)`} and {counted(admissions, "admission")}
        {retries > 0 && ` (${grouped(retries)} of them retries)`}: {grouped(matched)} matched{found}.
        {[...basis, ...notes].map((note) => (
          <p key={note}>
            <Message>{note}</Message>
          </p>
        ))}
      </Notice>
      {total > 0 && (
        <section class="card" aria-label="Findings">
          <header class="card-head">
            <h2>{counted(total, "finding")}</h2>
            <span class="muted">
              {findings.length < total ? `the gravest ${grouped(findings.length)}` : "gravest first"}
            </span>
          </header>
          <ul class="calls">{findings.map(drawFinding)}</ul>
        </section>
      )}
    </>
  );
}

function drawFinding({ kind, message, effect, admission }: Finding) {
  const [tone, words] = KINDS[kind];
  return (
    <li>
      <span>
        <span class={`badge ${tone}`}>{words}</span>
      </span>
      <div>
        <Message>{message}</Message>
        {effect && <Side place={effect.line ? `Line ${effect.line}` : `Row ${effect.row}`} values={effect.values} />}
        {admission && (
          <Side
            place={`${toolName(admission)}, ${admission.run} #${admission.seq}, ${exactTime(admission.at)}`}
            values={admission.values}
          />
        )}
      </div>
    </li>
  );
}

function Side({ place, values }: { place: string; values: Record<string, string> }) {
  return (
    <p class="dotted side">
      <span class="muted">
        <Text>{place}</Text>
      </span>
      {Object.entries(values).map(([name, value]) => (
        <span key={name}>
          <Text>{name}</Text>{" "}
          <code>
            <Text>{value}</Text>
          </code>
        </span>
      ))}
    </p>
  );
}
