import { leavesOf } from "../../../base/json/leaves.ts";
import { misleads } from "../../../base/misleading.ts";
import type { CurrentFile, RequestView } from "../../../doors/console/protocol.ts";
import { toolName } from "../../kit/format.ts";
import { Notice } from "../../kit/parts.tsx";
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
  const { args, cwd = "", context, violations } = request;
  const leaves = orderedLeaves(args, violations).filter(([path]) => path !== "args");
  const contextLeaves = context === undefined ? [] : leavesOf(context, "context");
  const drawn = new Set(change?.fields);
  const asked = new Set(violations.map(({ field }) => field));
  const inDiff = leaves.filter(([path]) => drawn.has(path) && !asked.has(path));
  const listed = leaves.filter(([path]) => !drawn.has(path) || asked.has(path));
  const suspect = [toolName(request), cwd, ...leaves.flat(), ...contextLeaves.flat()].some((part) =>
    misleads(String(part)),
  );
  return (
    <>
      <Reasons violations={violations} tone="ask" />
      {suspect && (
        <Notice tone="deny">This call holds invisible or look-alike characters. Each is marked with its code.</Notice>
      )}
      {(listed.length > 0 || !change) && (
        <section>
          <h3>Arguments</h3>
          {leaves.length === 0 && <p class="muted">None.</p>}
          <Fields
            leaves={listed}
            violations={violations}
            tone="ask"
            note={(value) => <PathNote paths={request.paths} value={value} />}
          />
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
      {contextLeaves.length > 0 && (
        <section>
          <h3>Context, from the agent’s host</h3>
          <Fields leaves={contextLeaves} violations={violations} tone="ask" />
        </section>
      )}
      <Reach request={request} values={new Set(listed.map(([, value]) => value))} />
    </>
  );
}
