import { HttpError } from "../http/reply.ts";
import type { Route } from "./route.ts";

export interface Match {
  route: Route;
  subject: string;
}

/** Finds the route for a request. Paths are matched as they were sent, with no tidying of dots or slashes. */
export class Router {
  private readonly fixed = new Map<string, Match>();
  private readonly patterns: { route: Route; before: string; after: string }[] = [];

  constructor(routes: readonly Route[]) {
    for (const route of routes) {
      const [before = "", after] = route.path.split(/\{\w+\}/);
      if (after === undefined) this.fixed.set(`${route.method} ${route.path}`, { route, subject: "" });
      else this.patterns.push({ route, before, after });
    }
  }

  find(method: string, path: string): Match | undefined {
    const fixed = this.fixed.get(`${method} ${path}`);
    if (fixed) return fixed;
    for (const { route, before, after } of this.patterns) {
      if (route.method !== method || !path.startsWith(before) || !path.endsWith(after)) continue;
      const subject = path.slice(before.length, path.length - after.length);
      if (subject !== "" && !subject.includes("/")) return { route, subject: decode(subject) };
    }
    return undefined;
  }

  /** Why `find` found nothing. */
  miss(path: string): HttpError {
    const allow = ["GET", "POST"].filter((method) => this.find(method, path)).join(", ");
    if (allow) return new HttpError(405, `This path takes ${allow}.`, { allow });
    return new HttpError(
      404,
      "There is no such path. Write a `/` in a name as `%2F`; /v1/openapi.json lists the paths.",
    );
  }
}

function decode(subject: string): string {
  try {
    return decodeURIComponent(subject);
  } catch {
    throw new HttpError(400, "The path has a `%` that does not start a UTF-8 escape.");
  }
}
