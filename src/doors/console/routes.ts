import { writeJson } from "../../base/json/write.ts";
import { type Listener, listen } from "../http/listen.ts";
import { sendJson } from "../http/reply.ts";
import { isFailure, sendFailure } from "../sidecar/failure.ts";
import type { OpenRoute } from "../sidecar/route.ts";
import { Router } from "../sidecar/router.ts";
import { nothing } from "../sidecar/shapes.ts";
import { protect, sendPage } from "./pages.ts";
import type { ConsoleSite } from "./site.ts";

function open(method: OpenRoute["method"], path: string, handle: OpenRoute["handle"]): OpenRoute {
  return {
    method,
    path,
    summary: "Part of the console.",
    roles: "anyone",
    output: nothing,
    handle(exchange) {
      protect(exchange.response);
      return handle(exchange);
    },
  };
}

const toConsole: OpenRoute["handle"] = async ({ response }) =>
  void response.writeHead(302, { location: "/console/" }).end();

/** To the sidecar these are open to anyone: the pages hold no data, and the site checks its own sessions. */
export const consoleRoutes = (site: ConsoleSite): OpenRoute[] => [
  open("GET", "/", toConsole),
  open("GET", "/console", toConsole),
  open("GET", "/console/", ({ response }) => sendPage(response, "")),
  open("GET", "/console/{file}", ({ response, subject }) => sendPage(response, subject)),
  open("POST", "/console/api/{name}", ({ subject, request, response }) => site.answer(subject, request, response)),
];

/** The console without the sidecar. It admits no calls, and so needs no policy. */
export function serveAlone(site: ConsoleSite, port: number): Promise<Listener> {
  const router = new Router(consoleRoutes(site));
  return listen({
    address: { host: "127.0.0.1", port },
    refuse: sendFailure,
    async handle(request, response) {
      try {
        const [path = ""] = (request.url ?? "").split("?", 1);
        const match = router.find(request.method ?? "", path);
        if (!match) throw router.miss(path);
        const answer = await (match.route as OpenRoute).handle({ subject: match.subject, request, response });
        if (answer) sendJson(response, 200, writeJson(answer));
      } catch (error) {
        if (!isFailure(error) || response.headersSent) throw error;
        sendFailure(response, error);
      }
    },
  });
}
