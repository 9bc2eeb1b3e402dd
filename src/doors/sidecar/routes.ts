import * as v from "valibot";
import { ROLES } from "../../base/token.ts";
import { type Route, route } from "./route.ts";
import { callRoutes } from "./routes/calls.ts";
import { connectionRoutes } from "./routes/connections.ts";
import { credentialRoutes } from "./routes/credentials.ts";
import { hookRoutes } from "./routes/hooks.ts";
import { outcomeRoutes } from "./routes/outcomes.ts";
import { pinRoutes } from "./routes/pins.ts";
import { recordRoutes } from "./routes/records.ts";
import { requestRoutes } from "./routes/requests.ts";
import { runRoutes } from "./routes/runs.ts";
import { streamRoutes } from "./routes/streams.ts";
import { toolRoutes } from "./routes/tools.ts";
import { nothing } from "./shapes.ts";

/** The one table behind routing, authorisation and the OpenAPI document. */
export function apiRoutes(more: readonly Route[] = []): Route[] {
  const routes: Route[] = [
    {
      method: "GET",
      path: "/healthz",
      summary: "Say that the sidecar is running.",
      roles: "anyone",
      output: v.object({ ok: v.literal(true) }),
      handle: async () => ({ ok: true }),
    },
    ...callRoutes(),
    ...hookRoutes(),
    ...toolRoutes(),
    ...outcomeRoutes(),
    ...connectionRoutes(),
    ...runRoutes(),
    ...requestRoutes(),
    ...pinRoutes(),
    ...recordRoutes(),
    ...credentialRoutes(),
    ...streamRoutes(),
    ...more,
    route({
      method: "GET",
      path: "/v1/openapi.json",
      summary: "Describe this API.",
      roles: ROLES,
      input: nothing,
      output: v.looseObject({}),
      handle: async () => (await import("./openapi.ts")).openApi(routes),
    }),
  ];
  return routes;
}
