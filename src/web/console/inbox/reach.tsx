import { useState } from "preact/hooks";
import { compareDecimals, subtractDecimals } from "../../../base/decimal.ts";
import type { Json } from "../../../base/json/value.ts";
import type { RequestView } from "../../../doors/console/protocol.ts";
import { counted, grouped } from "../../kit/format.ts";
import { Icon } from "../../kit/icon.tsx";
import { Fold, Meter } from "../../kit/parts.tsx";
import { Text } from "../../text/text.tsx";

// What the gate found out about a call: where it leads, and what it costs.

type Path = RequestView["paths"][number];

const FIRST_SHOWN = 20;

function drawPath({ real, write, exists, given }: Path, besideValue: boolean) {
  const use = write ? (exists ? "May change" : "May create") : "Reads";
  const where = real.length === 0 ? `${given}, in a folder that the gate does not know` : real.join(" or ");
  return (
    <p class="fact">
      <Icon name="file" />
      <span>
        {use}{" "}
        {besideValue && where === given ? (
          "this path"
        ) : (
          <span class="mono">
            <Text>{where}</Text>
          </span>
        )}
      </span>
    </p>
  );
}

export function PathNote({ paths, value }: { paths: Path[]; value: Json }) {
  return <>{paths.filter(({ given }) => given === value).map((path) => drawPath(path, true))}</>;
}

/** Hosts, and the paths that are not a value of their own, such as those inside a command. */
export function Reach({ request: { paths, hosts }, values }: { request: RequestView; values: Set<Json> }) {
  const [all, setAll] = useState(false);
  const facts = [
    ...hosts.map(({ name, addresses }) => (
      <p key={name} class="fact">
        <Icon name="globe" />
        <span>
          Contacts <strong class="mono">{name}</strong> at{" "}
          <span class="mono">{addresses.join(", ") || "no address"}</span>
        </span>
      </p>
    )),
    ...paths.filter(({ given }) => !values.has(given)).map((path) => drawPath(path, false)),
  ];
  if (facts.length === 0) return null;
  return (
    <section>
      <h3>Reaches</h3>
      {all ? facts : facts.slice(0, FIRST_SHOWN)}
      {!all && facts.length > FIRST_SHOWN && (
        <Fold onOpen={() => setAll(true)}>Show {counted(facts.length - FIRST_SHOWN, "more place")}</Fold>
      )}
    </section>
  );
}

export function Charges({ charges }: Pick<RequestView, "charges">) {
  if (charges.length === 0) return null;
  return (
    <section>
      <h3>Spends</h3>
      {charges.map(({ budget, amount, limit, per, left }) => {
        const fits = compareDecimals(amount, left) <= 0;
        const share = (part: string) => Number(part) / Number(limit);
        return (
          <div key={`${budget} ${per}`} class="charge">
            <p>
              <strong>{grouped(amount)}</strong> of the {grouped(left)} left in <code>{budget}</code>
            </p>
            <Meter
              parts={[
                ["plain", 1 - share(left)],
                [fits ? "ask" : "deny", share(fits ? amount : left)],
              ]}
            />
            <p class="muted">
              {fits ? `Leaves ${grouped(subtractDecimals(left, amount))}` : "It no longer fits the limit"} of{" "}
              {grouped(limit)} per {per}
            </p>
          </div>
        );
      })}
    </section>
  );
}
