import type { HookHost } from "../../base/hosts.ts";
import type { JsonObject } from "../../base/json/value.ts";
import { writeJson } from "../../base/json/write.ts";
import type { Ruling } from "../run-gate.ts";
import { viewpoint } from "../viewpoint.ts";
import type { SidecarAddress } from "./address.ts";
import { decisionIn, rulingIn, undecided } from "./answers.ts";
import { postOnce } from "./post-once.ts";
import { nonsense, readReply } from "./replies.ts";

/** What the route takes. A larger call goes the long way. */
const MAX_BODY = 1 << 20;
const VERSION_NOT_SUPPORTED = 505;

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
  const seen = mayBeHere(address) && viewpoint();
  if (!seen) return undefined;
  const own = { tokenFiles: address.tokenFiles, script: process.argv[1] };
  const body = writeJson({ ...event, viewpoint: seen, own });
  if (Buffer.byteLength(body) > MAX_BODY) return undefined;
  try {
    const { status, text } = await postOnce(address, "/v1/hooks", body);
    // Whoever turned it away, the long way either gets through or meets the same refusal, and words it.
    if ((status >= 400 && status < 500) || status === VERSION_NOT_SUPPORTED) return undefined;
    const answer = readReply(address, status, text);
    if (answer.declined === true) return undefined;
    const decision = decisionIn(answer);
    const ruling = decision && rulingIn(decision, answer);
    if (ruling) return ruling;
    throw nonsense(address);
  } catch (error) {
    return { admission: { decision: undecided(error) }, wait: 0 };
  }
}

function mayBeHere({ url, socket }: SidecarAddress): boolean {
  return socket !== undefined || url.hostname === "localhost" || url.hostname.startsWith("127.");
}
