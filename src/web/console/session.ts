import { useEffect, useState } from "preact/hooks";
import type { Session } from "../../doors/console/protocol.ts";

// A cookie would be sent to every port on this host, and so to any server that an agent starts. Storage belongs to
// one port, and a token that the page must add by hand cannot be forged across sites.
const KEY = "gatelatch.session";

export const currentSession = (): Session | undefined => JSON.parse(localStorage.getItem(KEY) ?? "null") ?? undefined;

let lapsed = false;

/** Whether the last session was ended by the server, and not by signing out. */
export const hasLapsed = (): boolean => lapsed;

export function keepSession(session: Session | undefined, { refused = false } = {}): void {
  lapsed = refused;
  if (session) localStorage.setItem(KEY, JSON.stringify(session));
  else localStorage.removeItem(KEY);
  // The browser tells only the other tabs.
  dispatchEvent(new Event("storage"));
}

export function useSession(): Session | undefined {
  const [session, setSession] = useState(currentSession);
  useEffect(() => {
    const follow = () => setSession(currentSession());
    addEventListener("storage", follow);
    follow();
    return () => removeEventListener("storage", follow);
  }, []);
  return session;
}

/** Takes a sign-in link's code out of the address bar and the tab's history. */
export function takeLinkCode(): string | undefined {
  const code = /^#link=(.+)/.exec(location.hash)?.[1];
  if (code) history.replaceState(null, "", "#/inbox");
  return code;
}
