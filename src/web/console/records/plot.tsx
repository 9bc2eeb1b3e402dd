import { VERDICTS } from "../../../base/decision.ts";
import type { Counts, RecordPage } from "../../../doors/console/protocol.ts";
import { dayAndTime, exactTime, grouped, span } from "../../kit/format.ts";

const sum = ({ allow, ask, deny }: Counts) => allow + ask + deny;

/** The next of 1, 2, 4, 6, 8, 10, 20, 40 and so on. */
function roundUp(count: number): number {
  const unit = 10 ** Math.floor(Math.log10(count));
  return ([1, 2, 4, 6, 8].find((factor) => factor * unit >= count) ?? 10) * unit;
}

interface PlotProps {
  plot: RecordPage["plot"];
  onPick(since: number, until: number): void;
}

export function Plot({ plot: { start, step, bars }, onPick }: PlotProps) {
  const top = roundUp(Math.max(2, ...bars.map(sum)));
  const time = step < 60_000 ? exactTime : dayAndTime;
  const drawBar = (counts: Counts, index: number) => {
    const from = start + index * step;
    if (sum(counts) === 0) return <span />;
    const title = `${time(from)}: ${VERDICTS.map((verdict) => `${grouped(counts[verdict])} ${verdict}`).join(", ")}`;
    return (
      <button type="button" title={title} tabIndex={-1} onClick={() => onPick(from, from + step)}>
        {VERDICTS.filter((verdict) => counts[verdict] > 0).map((verdict) => (
          <span key={verdict} class={verdict} style={{ height: `${(counts[verdict] / top) * 100}%` }} />
        ))}
      </button>
    );
  };
  return (
    <figure class="plot">
      <div class="scale muted" aria-hidden="true">
        <span>{grouped(top)}</span>
        <span>{grouped(top / 2)}</span>
        <span>0</span>
      </div>
      <div class="bars">{bars.map(drawBar)}</div>
      <figcaption class="muted">
        <span>{time(start)}</span>
        <span class="wide-only">{span(step)} a bar</span>
        <span>{time(start + bars.length * step)}</span>
      </figcaption>
    </figure>
  );
}
