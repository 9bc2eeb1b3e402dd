import * as v from "valibot";
import type { Call } from "../../../base/call.ts";
import { HOOK_HOSTS, type HookHost } from "../../../base/hosts.ts";
import { JsonError } from "../../../base/json/parse.ts";
import type { JsonObject } from "../../../base/json/value.ts";
import { CallError } from "../../../base/to-call.ts";
import { runName, sessionName } from "../../../gate/conversation-names.ts";
import { admitFor, type Visit } from "../../../gate/served/admit.ts";
import { viewpoint } from "../../../gate/viewpoint.ts";
import { circumstancesOf, hostsOwnCall } from "../../hooks/judge.ts";
import { hostCallOf } from "../../hooks/payload.ts";
import { type Route, route } from "../route.ts";
import { about, decision, jsonObject } from "../shapes.ts";

const hookHost = v.picklist(HOOK_HOSTS);
const fullPath = v.pipe(v.string(), v.regex(/^\//, "a full path"), v.maxLength(4096));

const hookBody = v.strictObject({
  host: about("The host that is asking.", hookHost),
  declared: about("The host in whose settings the hook stands.", hookHost),
  conversation: about("The host's id for it.", v.string()),
  payload: about("What the host wrote to the hook's input.", jsonObject),
  viewpoint: about("Says which files the hook sees. It must be the sidecar's own.", v.string()),
  own: about(
    "The hook's own files, which are guarded too.",
    v.strictObject({ tokenFiles: v.pipe(v.array(fullPath), v.maxLength(2)), script: fullPath }),
  ),
});

const declined = v.object({ declined: about("Nothing was decided. Use /v1/admit.", v.literal(true)) });

/** It does nothing that a workload could not do with /v1/runs/NAME/children and /v1/admit. */
export function hookRoutes(): Route[] {
  const ownViewpoint = viewpoint();
  return [
    route({
      method: "POST",
      path: "/v1/hooks",
      summary: "For `gatelatch hook` beside the sidecar: join its conversation's run, and decide and record its call.",
      roles: ["workload"],
      input: hookBody,
      output: v.union([decision, declined]),
      decides: true,
      checksCredential: true,
      async handle({ desk, caller, input, request, turn, traced }) {
        const { host, declared, conversation, payload, own } = input;
        const call = input.viewpoint === ownViewpoint ? callIn(host, payload) : undefined;
        if (!call) return { declined: true };
        const arrival = await turn();
        const { runId } = await desk.child(caller, {}, runName(host, conversation, [], caller.run ?? ""));
        const visit: Visit = {
          ...circumstancesOf(call, { payload, declared, conversation: sessionName(host, conversation) }),
          arrival,
          own,
          listed: false,
          // The hook waits apart, so that it can tell a hold from a sidecar that has hung.
          wait: 0,
          isPresent: () => request.socket.writable,
        };
        return traced(call, () => admitFor(desk, caller, { runId }, call, visit), { runId });
      },
    }),
  ];
}

/** Only the hook can find out which MCP server is meant, or what its own working folder is. It words bad input too. */
function callIn(host: HookHost, payload: JsonObject): Call | undefined {
  try {
    return hostCallOf(payload, host).cwd === undefined ? undefined : hostsOwnCall({ host, payload, isPost: false });
  } catch (error) {
    if (error instanceof CallError || error instanceof JsonError) return undefined;
    throw error;
  }
}
