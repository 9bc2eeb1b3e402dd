import type { HookHost } from "../../base/hosts.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import type { Ruling } from "../run-gate.ts";
import { viewpoint } from "../viewpoint.ts";
import type { SidecarAddress } from "./address.ts";
import { decisionIn, rulingIn, undecided } from "./answers.ts";
import { Link } from "./link.ts";
import { Rebuff } from "./replies.ts";

/** What the route takes. A larger call goes the long way. */
const MAX_BODY = 1 << 20;

/** What a host gave its hook, and what the hook has made of it. */
export interface HookEvent {
  host: HookHost;
  declared: HookHost;
  conversation: string;
  payload: JsonObject;
}

/**
 * Has a sidecar that sees this process's disk judge a hook's input, in one exchange.
 * Returns nothing only if the sidecar has surely decided nothing, and the call can go to a `RemoteGate`.
 */
export async function takeShortcut(address: SidecarAddress, event: HookEvent): Promise<Ruling | undefined> {
  const own = { tokenFiles: address.tokenFiles, script: process.argv[1] };
  const body = { ...event, viewpoint: viewpoint(), own };
  if (!body.viewpoint || !mayBeHere(address) || Buffer.byteLength(writeJson(body)) > MAX_BODY) return undefined;
  const link = await Link.open(address);
  try {
    const answer = await link.post("/v1/hooks", body);
    if (answer.declined === true) return undefined;
    const decision = decisionIn(answer);
    const ruling = decision && rulingIn(decision, answer);
    if (ruling) return ruling;
    throw link.nonsense();
  } catch (error) {
    // An older sidecar has no such route. Any other refusal is met again, and worded, on the long way.
    return error instanceof Rebuff ? undefined : { admission: { decision: undecided(error) }, wait: 0 };
  } finally {
    link.close();
  }
}

function mayBeHere({ url, socket }: SidecarAddress): boolean {
  return socket !== undefined || url.hostname === "localhost" || url.hostname.startsWith("127.");
}
