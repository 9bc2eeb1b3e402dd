const SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;
const POLL_MS = 200;

export type Abandonment = (typeof SIGNALS)[number] | "parent_died";

// Read on loading, so that a parent which dies during start-up is noticed too.
const firstParent = process.ppid;

/**
 * Calls back on each signal that asks this process to end, and once if its parent dies. The signals no longer end
 * the process until the returned function is called. Watching does not keep the process alive.
 */
export function onAbandoned(callback: (cause: Abandonment) => void): () => void {
  const onSignal = (signal: Abandonment) => callback(signal);
  for (const signal of SIGNALS) process.on(signal, onSignal);

  const poll = setInterval(() => {
    if (!parentDied()) return;
    clearInterval(poll);
    callback("parent_died");
  }, POLL_MS).unref();

  return () => {
    clearInterval(poll);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}

function parentDied(): boolean {
  if (process.platform !== "win32") return process.ppid !== firstParent;
  // Windows gives an orphan no new parent.
  try {
    process.kill(firstParent, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
