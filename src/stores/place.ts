// A place is where a store is: a folder, for SQLite, or a `postgres://` URL.

export function isPostgres(place: string): boolean {
  return /^postgres(?:ql)?:\/\//i.test(place);
}

/** Nothing if a password that was not escaped may have spilled into the host, the path or the query. */
export function readUrl(place: string): URL | undefined {
  // A socket's URL may have a user and no host, which only PostgreSQL's own parser accepts.
  const text = place.replace(/@\/(?=[^@]*[?&]host=)/, "@localhost/");
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  return url.hash || (url.pathname + url.search).includes("@") || /%(?![\da-f]{2})/i.test(text) ? undefined : url;
}

export function passwordIn(place: string): string | undefined {
  const url = readUrl(place);
  return url && (url.searchParams.get("password") || decodeURIComponent(url.password));
}

/** For messages: a URL loses its user, password and options. */
export function showPlace(place: string): string {
  if (!isPostgres(place)) return place;
  const url = readUrl(place);
  return `postgres://${url ? (url.searchParams.get("host") ?? url.host) + url.pathname : "…"}`;
}
