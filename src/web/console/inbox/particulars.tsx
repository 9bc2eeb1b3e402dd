import { BUILT_IN } from "../../../base/decision.ts";
import { leavesOf } from "../../../base/json/leaves.ts";
import { misleads } from "../../../base/misleading.ts";
import type { CurrentFile, RequestView } from "../../../doors/console/protocol.ts";
import { toolName } from "../../kit/format.ts";
import { Notice } from "../../kit/parts.tsx";
import { Context } from "../context.tsx";
import { EarlierCalls } from "../earlier-calls.tsx";
import { Fields, orderedLeaves, Reasons } from "../fields.tsx";
import type { Change } from "./change.ts";
import { Diff } from "./diff.tsx";
import { Charges, PathNote, Reach } from "./reach.tsx";

export interface Loaded {
  request: RequestView;
  change?: Change | undefined;
  file?: CurrentFile | undefined;
}

/** Why a call asks, and all that it would do. */
export function Particulars({ request, change, file }: Loaded) {
  const { args, cwd = "", context, violations, earlier = [] } = request;
  const leaves = orderedLeaves(args, violations).filter(([path]) => path !== "args");
  const contextLeaves = context === undefined ? [] : leavesOf(context, "context");
  const drawn = new Set(change?.fields);
  const asked = new Set(violations.map(({ field }) => field));
  const inDiff = leaves.filter(([path]) => drawn.has(path) && !asked.has(path));
  const listed = leaves.filter(([path]) => !drawn.has(path) || asked.has(path));
  const suspect = [toolName(request), cwd, ...leaves.flat(), ...contextLeaves.flat()].some((part) =>
    misleads(String(part)),
  );
  const changed = violations.some(({ code }) => code === "context_changed");
  // A change of context comes with a second, built-in ask, which would only repeat it.
  const reasons = violations.filter(
    ({ code, field, rule }) => !(changed && code === "needs_human" && field === "context" && rule === BUILT_IN),
  );
  return (
    <>
      <Reasons violations={reasons} tone="ask" />
      {suspect && (
        <Notice tone="deny">This call holds invisible or look-alike characters. Each is marked with its code.</Notice>
      )}
      {(listed.length > 0 || !change) && (
        <section>
          <h3>Arguments{context !== undefined && ", from the model"}</h3>
          {leaves.length === 0 && <p class="muted">None.</p>}
          <Fields
            leaves={listed}
            violations={violations}
            tone="ask"
            note={(value) => <PathNote paths={request.paths} value={value} />}
          />
        </section>
      )}
      {context !== undefined && <Context context={context} violations={violations} />}
      {earlier.length > 0 && (
        <section>
          <h3>Earlier in this conversation</h3>
          <div class="card">
            <EarlierCalls calls={earlier} />
          </div>
        </section>
      )}
      <Charges charges={request.charges} />
      {change && (
        <section>
          <h3>Change</h3>
          <Diff change={change} file={file} />
          <details>
            <summary>The arguments behind this change, as sent</summary>
            <Fields leaves={inDiff} violations={[]} tone="ask" />
          </details>
        </section>
      )}
      <Reach request={request} values={new Set(listed.map(([, value]) => value))} />
    </>
  );
}
