/** Where a connection's process runs, which says whether it is still there and whose company it keeps. */
export interface Whereabouts {
  /** A digest that is the same wherever a process id means the same process. */
  machine: string;
  pid: number;
  /** Tells the process from a later one with its id. Empty where the system does not say. */
  birth: string;
  /** The process that started it, if that is known. */
  owner?: number | undefined;
  /** A digest of the project's folders, if it has any. */
  project?: string | undefined;
}

/** A hook's word to the proxies that may get a call: which conversation it comes from. */
export interface Handover {
  conversation: string;
  /** The proxies' connections. */
  to: readonly string[];
  /** A digest of the call's arguments. */
  args: string;
}

/** A call that brought private or untrusted material into a conversation. */
export interface EarlierCall {
  label: "private" | "untrusted";
  /** With `seq`, this finds its record. */
  run: string;
  seq: number;
  at: string;
  tool: string;
  server?: string | undefined;
  /** `tool`, or the argument that earned the label. */
  field: string;
  /** A few words of its arguments, masked. */
  gist: string;
}
