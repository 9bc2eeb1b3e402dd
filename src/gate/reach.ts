import type { Facts, Needs } from "../engine/check.ts";
import { maskText } from "../engine/secrets/mask.ts";
import type { Reach } from "../ledger/tables.ts";

/** Anything shorter, such as the password `app`, can stand in a name by chance. */
const MIN_SECRET = 6;

/**
 * Where a call's paths and hosts turned out to lead. Resolving could change a secret past recognition, so a name
 * that holds one of `secrets` is left out.
 */
export function reachOf(needs: Needs, facts: Facts, secrets: readonly string[]): Pick<Reach, "paths" | "hosts"> {
  const folded = secrets.filter(({ length }) => length >= MIN_SECRET).map((secret) => secret.toLowerCase());
  const isClean = (name: string) =>
    maskText(name) === name && !folded.some((secret) => name.toLowerCase().includes(secret));
  const paths = new Map<string, NonNullable<Reach["paths"]>[number]>();
  for (const [index, { path: given, write }] of (needs.disk?.paths ?? []).entries()) {
    const found = facts.disk?.paths[index];
    if (!found || found.dismissed || !isClean(given)) continue;
    const real = found.targets.map(({ path }) => maskText(path));
    paths.set(JSON.stringify([given, real, write]), {
      given,
      real,
      write,
      exists: found.targets[0]?.kind !== undefined,
    });
  }
  const hosts = Object.entries(facts.hosts ?? {}).flatMap(([name, addresses]) =>
    isClean(name) ? { name, addresses } : [],
  );
  return { paths: paths.size > 0 ? [...paths.values()] : undefined, hosts: hosts.length > 0 ? hosts : undefined };
}
