export const LABELS = ["private", "untrusted", "outbound"] as const;
export type Label = (typeof LABELS)[number];

/** Something that a call takes in (`private`, `untrusted`), or that it is a way out (`outbound`). */
export interface Labelled {
  label: Label;
  /** `tool`, or the argument that holds the path or command. */
  field: string;
  /** `file:line` of the entry that gives the label. */
  rule: string;
}

/** A success that must come before a call. */
export interface Prerequisite {
  /** Such as `tool:run_tests` or `shell:npm test`. It means the same under every policy. */
  milestone: string;
  field: string;
  /** What to tell the agent if the milestone has not been reached. */
  message: string;
  rule: string;
}
