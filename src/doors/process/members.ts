/** A child and all that descends from it, as one system can find and signal them. */
export interface Members {
  /** Looks for them afresh, and says whether any still runs. */
  anyAlive(): Promise<boolean>;
  signal(signal: "SIGTERM" | "SIGKILL"): Promise<void>;
  /** Ends the tracking, once they are gone. */
  release(): Promise<void>;
}
