import * as v from "valibot";
import { type DiskFacts, type DiskNeeds, GUARDED_KINDS } from "../../gate/served/admit.ts";
import { about } from "./shapes.ts";

const texts = v.array(v.string());
const flag = v.optional(v.boolean());

/** A fact that was dropped on the way could be the one that denies. So each must be named here, and no other is taken. */
function everyField<Fact>(
  entries: { [Key in keyof Required<Fact>]: v.GenericSchema<Fact[Key]> },
): v.GenericSchema<Fact> {
  return v.strictObject(entries as v.ObjectEntries) as v.GenericSchema as v.GenericSchema<Fact>;
}

type Each<Key extends "paths" | "places" | "guarded" | "credentials"> = DiskFacts[Key][number];

const locations = v.array(
  everyField<Each<"paths">["targets"][number]>({
    path: v.string(),
    key: v.string(),
    caseless: v.boolean(),
    kind: v.optional(v.picklist(["file", "folder", "link"])),
  }),
);

export const diskFacts = everyField<DiskFacts>({
  platform: v.picklist(["linux", "darwin", "win32"]),
  paths: v.array(
    everyField<Each<"paths">>({
      dismissed: flag,
      problem: v.optional(v.string()),
      doubt: v.optional(v.string()),
      targets: locations,
      aliases: locations,
      inside: locations,
      relative: texts,
    }),
  ),
  places: v.array(everyField<Each<"places">>({ keys: texts, otherKeys: texts })),
  guarded: v.array(everyField<Each<"guarded">>({ kind: v.picklist(GUARDED_KINDS), keys: texts })),
  credentials: v.array(everyField<Each<"credentials">>({ name: v.string(), keys: texts })),
});

const diskNeeds: v.GenericSchema<DiskNeeds> = v.looseObject({
  paths: v.array(
    v.looseObject({
      path: v.string(),
      base: v.optional(v.string()),
      write: v.boolean(),
      recursive: flag,
      receives: v.optional(texts),
      proof: v.optional(v.picklist(["start", "file"])),
    }),
  ),
  places: texts,
  policyFiles: texts,
  projects: v.optional(texts),
  watch: texts,
});

export const diskWanted = v.object({
  needs: about(
    "Send the call again, with the facts for each under the same key in `disk`.",
    v.record(v.string(), diskNeeds),
  ),
  stateFolder: v.string(),
});
