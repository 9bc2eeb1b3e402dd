import type { JsonObject } from "../../base/json/value.ts";
import type { Subject } from "../check.ts";
import type { Field } from "../fields.ts";
import { type Destination, readHost, readUrl } from "./destination.ts";
import { type FieldSighting, isHostPair } from "./find.ts";
import { looksLikeHost } from "./guess.ts";
import { kindOfName, purposeOfName } from "./names.ts";
import { refuse } from "./refuse.ts";

/** What the fields of one object that serve one purpose, such as `db_url` and `db_port`, say. */
interface Group {
  /** Each URL's host, as `name` and as `name:port`. */
  urlHosts: Set<string>;
  port?: number;
}

/**
 * Reads each host field beside its siblings. It takes their port, is a conflict if their URL names another host,
 * and is dropped if their URL names the same one, which is judged anyway.
 */
export function withSiblings(subject: Subject, found: FieldSighting[]): FieldSighting[] {
  if (found.length === 1 && found[0]?.destination.transport !== "none") return found;
  const groups = new Groups();
  for (const { destination, field } of found) {
    if (!destination.host || destination.transport === "none" || isHostField(field)) continue;
    const { name } = destination.host;
    groups.of(field.holder, field.name).urlHosts.add(name).add(`${name}:${destination.port}`);
  }
  for (const { name, value, holder } of subject.fields) {
    const isPort = /port$/i.test(name) && typeof value !== "object" && /^\d{1,5}$/.test(String(value));
    if (isPort) groups.of(holder, name).port = Number(value);
  }

  return found.flatMap((sighting) => {
    const { field } = sighting;
    const destination = withPort(sighting.destination, groups.of(field.holder, field.name).port);
    const urlHosts = isHostField(field) ? groups.urlHostsBeside(field) : undefined;
    const { host, port, transport, ambiguity, doubtful } = destination;
    if (!host || !urlHosts) return { destination, field };
    if (urlHosts.has(port === undefined ? host.name : `${host.name}:${port}`)) {
      return transport === "none" && !ambiguity && port === sighting.destination.port ? [] : { destination, field };
    }
    if (!doubtful) {
      const message = "This host and the URL beside it name different destinations. Make them agree, or send only one.";
      refuse(subject, "destination_conflict", field, message);
    }
    return { destination, field };
  });
}

const ROUTE = /^(?:path(?:name)?|route|endpoint)$/i;
/** As a reference, `//host` replaces a URL's host. Appended to an origin, `@host` turns that into a user's name. */
const LEAVES_HOST = /^\s*(?:[/\\]{2}|@)/;

/** Where a tool would go if it joined a URL and the `path` beside it, when that is another host. */
export function findInRoutes({ fields }: Subject, found: readonly FieldSighting[]): FieldSighting[] {
  const routes: FieldSighting[] = [];
  let schemes: Map<JsonObject, string | undefined> | undefined;
  for (const field of fields) {
    const { name, role, value, holder } = field;
    if (role !== undefined || typeof value !== "string" || !ROUTE.test(name) || !LEAVES_HOST.test(value)) continue;
    schemes ??= new Map(
      found.filter(({ destination }) => destination.scheme).map((url) => [url.field.holder, url.destination.scheme]),
    );
    const scheme = schemes.get(holder);
    const rest = value.replace(LEAVES_HOST, "");
    const doubtful = !looksLikeHost(readHost(rest));
    // `@scope/name` is a package.
    if (!scheme || (doubtful && value.startsWith("@"))) continue;
    const destination = readUrl(`${scheme}://${rest}`);
    if (destination?.host) routes.push({ destination: { ...destination, doubtful }, field });
  }
  return routes;
}

/** If a host has one port of its own and another beside it, the tool might use either. */
function withPort(destination: Destination, port: number | undefined): Destination {
  if (port === undefined || destination.transport !== "none") return destination;
  return { ...destination, port: (destination.port ?? port) === port ? port : undefined };
}

/** A list of hosts beside a URL is a filter or a set of alternatives, and contradicts nothing. */
function isHostField(field: Field): boolean {
  const kind = field.role ?? kindOfName(field.name);
  return kind === "headers" || (kind === "host" && !field.isItem) || isHostPair(field);
}

class Groups {
  private readonly byHolder = new Map<JsonObject, Map<string, Group>>();

  of(holder: JsonObject, name: string): Group {
    const purpose = purposeOfName(name);
    const groups = this.byHolder.get(holder) ?? new Map<string, Group>();
    const group = groups.get(purpose) ?? { urlHosts: new Set() };
    this.byHolder.set(holder, groups.set(purpose, group));
    return group;
  }

  /** A `Host` header belongs to the nearest URL around its headers. */
  urlHostsBeside(field: Field): Set<string> | undefined {
    const isHeader = [field, field.parent].some((near) => near && kindOfName(near.name) === "headers");
    if (isHeader && /.host$/i.test(field.name)) return undefined;
    for (let near: Field | undefined = field; near; near = isHeader ? near.parent : undefined) {
      const { urlHosts } = this.of(near.holder, isHeader ? "host" : field.name);
      if (urlHosts.size > 0) return urlHosts;
    }
    return undefined;
  }
}
