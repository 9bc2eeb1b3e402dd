import { type JsonSchema, toJsonSchema, toJsonSchemaDefs } from "@valibot/to-json-schema";
import * as v from "valibot";
import { diskFacts, diskWanted } from "./disk-shapes.ts";
import { FAILURES } from "./failure.ts";
import type { GuardedRoute, Route } from "./route.ts";
import * as shape from "./shapes.ts";

const failure = v.looseObject({
  error: v.object({ code: v.picklist(Object.keys(FAILURES)), message: v.string() }),
});

const NAMED = {
  Decision: shape.decision,
  Run: shape.runStatus,
  Pulse: shape.pulse,
  Request: shape.pendingRequest,
  Record: shape.record,
  Checkpoint: shape.checkpoint,
  Verification: shape.verification,
  Credential: shape.credential,
  DiskFacts: diskFacts,
  DiskWanted: diskWanted,
  Failure: failure,
};

const SETTINGS = {
  target: "draft-2020-12",
  typeMode: "input",
  ignoreActions: ["check"] as string[],
  overrideRef: ({ referenceId }: { referenceId: string }) => `#/components/schemas/${referenceId}`,
} as const;

function schemaOf(schema: v.GenericSchema): JsonSchema {
  const { $schema: _dialect, $defs: _named, ...rest } = toJsonSchema(schema, { ...SETTINGS, definitions: NAMED });
  return rest;
}

function content(schema: v.GenericSchema, type = "application/json"): object {
  return { [type]: { schema: schemaOf(schema) } };
}

/** The OpenAPI 3.1 document for a table of routes. */
export function openApi(routes: readonly Route[]): object {
  const paths: Record<string, object> = {};
  for (const route of routes)
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route) };
  return {
    openapi: "3.1.0",
    info: { title: "Gatelatch sidecar", version: "1" },
    paths,
    components: {
      schemas: toJsonSchemaDefs(NAMED, SETTINGS),
      responses: {
        Failure: {
          description: "400 bad input, 401 no good token, 403 out of reach, 404, 409 refused, 413 too large, 503.",
          content: content(failure),
        },
      },
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}

function operation(route: Route): object {
  const { method, path, summary, output, produces } = route;
  const words = path.replace("/v1", "").match(/[a-z]+/g) ?? [];
  const subject = /\{(\w+)\}/.exec(path)?.[1];
  const inPath = subject ? [{ name: subject, in: "path", required: true, schema: { type: "string" } }] : [];
  const guarded = route.roles === "anyone" ? undefined : route;
  const parameters = [...inPath, ...(guarded && method === "GET" ? queryOf(guarded) : [])];
  return {
    operationId: [method.toLowerCase(), ...words].join("_"),
    summary,
    security: guarded?.roles.map((role) => ({ token: [role] })) ?? [],
    parameters: parameters.length > 0 ? parameters : undefined,
    requestBody: guarded && method === "POST" ? { content: content(guarded.input) } : undefined,
    responses: {
      200: {
        description: guarded?.decides ? "A decision, which may be a denial." : "Done.",
        content: content(output, produces),
      },
      428: guarded?.decides && { description: "Only for a caller that sent `disk`.", content: content(diskWanted) },
      default: { $ref: "#/components/responses/Failure" },
    },
  };
}

function queryOf({ input }: GuardedRoute): object[] {
  const { properties = {}, required = [] } = schemaOf(input);
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    schema,
  }));
}
