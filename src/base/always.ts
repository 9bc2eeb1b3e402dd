// What "always allow" shows before it changes a policy. Plain JSON, for the command line, the sidecar and the console.

/** One thing that would be added to a policy. */
export interface Addition {
  kind: "tool" | "command" | "host" | "folder";
  /** Where it goes, such as `tools` or `shell.allow`. */
  section: string;
  entry: string;
  /** A sentence on all that it lets through. */
  covers: string;
}

export interface ChangedLine {
  change: "added" | "removed";
  /** Its number in the new text, or in the old if it is removed. */
  line: number;
  /** With secrets masked. */
  text: string;
}

export interface AlwaysOffer {
  possible: true;
  request: string;
  /** The policy file that would change. */
  file: string;
  additions: Addition[];
  lines: ChangedLine[];
  /** Names this change to these files as they are now. The change is made only for whoever gives it back. */
  digest: string;
}

export interface AlwaysRefusal {
  possible: false;
  request: string;
  /** Sentences on why no rule can let the call pass. */
  reasons: string[];
}

export type AlwaysPreview = AlwaysOffer | AlwaysRefusal;
