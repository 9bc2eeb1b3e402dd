import { MAX_HOSTS } from "../engine/network/judge.ts";
import { parseHost } from "../policy/hosts.ts";

/** Every address of each name; none for a name that did not resolve. It never rejects. */
export type Resolver = (names: string[]) => Promise<Record<string, string[]>>;

type Lookup = (name: string, options: { all: true }) => Promise<{ address: string }[]>;

const systemLookup: Lookup = async (name, options) => (await import("node:dns/promises")).lookup(name, options);

const TIMEOUT = 5000;
const CACHE_TIME = 10_000;
const CACHE_SIZE = 1024;
/** A look-up cannot be cancelled, so those that hang must not be able to pile up. */
const CONCURRENCY = 8;

/** Resolves as the tool most likely will: through the operating system, hosts file included. */
export function systemResolver(lookup: Lookup = systemLookup): Resolver {
  const cache = new Map<string, { addresses: string[]; expires: number }>();
  const running = new Map<string, Promise<string[]>>();
  /** Wakes each call that is waiting for a look-up to end. */
  const waiting = new Set<() => void>();

  async function lookUp(name: string): Promise<string[]> {
    const addresses = (await lookup(name, { all: true })).map(({ address }) => address);
    if (cache.size >= CACHE_SIZE) cache.clear();
    cache.set(name, { addresses, expires: performance.now() + CACHE_TIME });
    return addresses;
  }

  /** Undefined when there is no room to start. Failures are not cached, so a retry really tries again. */
  function answerFor(name: string): Promise<string[]> | undefined {
    const cached = cache.get(name);
    if (cached && cached.expires > performance.now()) return Promise.resolve(cached.addresses);
    if (!running.has(name) && running.size < CONCURRENCY) {
      const finish = () => {
        running.delete(name);
        for (const wake of waiting) wake();
      };
      running.set(
        name,
        lookUp(name)
          .catch((): string[] => [])
          .finally(finish),
      );
    }
    return running.get(name);
  }

  return (names) =>
    new Promise((resolve) => {
      const answers = new Map(names.map((name): [string, string[]] => [name, []]));
      const unstarted = new Set([...answers.keys()].slice(0, MAX_HOSTS));
      let unanswered = unstarted.size;
      const timer = setTimeout(finish, TIMEOUT);

      function finish(): void {
        clearTimeout(timer);
        waiting.delete(startMore);
        resolve(Object.fromEntries(answers));
      }

      function startMore(): void {
        for (const name of unstarted) {
          const answer = answerFor(name);
          if (!answer) continue;
          unstarted.delete(name);
          void answer.then((addresses) => {
            answers.set(name, addresses);
            if (--unanswered === 0) finish();
          });
        }
      }

      waiting.add(startMore);
      if (unanswered === 0) finish();
      else startMore();
    });
}

/** Answers from a fixed table, whose names may be in any spelling. */
export function tableResolver(table: Record<string, string[]>): Resolver {
  const canonical = (name: string) => parseHost(name)?.name ?? name;
  const known = new Map<string, string[]>();
  for (const [spelling, addresses] of Object.entries(table)) {
    const name = canonical(spelling);
    known.set(name, [...(known.get(name) ?? []), ...addresses]);
  }
  return async (names) => Object.fromEntries(names.map((name) => [name, known.get(canonical(name)) ?? []]));
}
