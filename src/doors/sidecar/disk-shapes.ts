import * as v from "valibot";
import { type DiskFacts, type DiskNeeds, GUARDED_KINDS } from "../../gate/served/admit.ts";
import { about } from "./shapes.ts";

const texts = v.array(v.string());
const flag = v.optional(v.boolean());

const locations = v.array(
  v.object({
    path: v.string(),
    key: v.string(),
    caseless: v.boolean(),
    kind: v.optional(v.picklist(["file", "folder", "link"])),
  }),
);

export const diskFacts: v.GenericSchema<DiskFacts> = v.object({
  platform: v.picklist(["linux", "darwin", "win32"]),
  paths: v.array(
    v.object({
      dismissed: flag,
      problem: v.optional(v.string()),
      targets: locations,
      aliases: locations,
      inside: locations,
      relative: texts,
    }),
  ),
  places: v.array(v.object({ keys: texts, otherKeys: texts })),
  guarded: v.array(v.object({ kind: v.picklist(GUARDED_KINDS), keys: texts })),
  credentials: v.array(v.object({ name: v.string(), keys: texts })),
});

const diskNeeds: v.GenericSchema<DiskNeeds> = v.object({
  paths: v.array(
    v.object({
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
  watch: texts,
});

export const diskWanted = v.object({
  needs: about(
    "Send the call again, with the facts for each under the same key in `disk`.",
    v.record(v.string(), diskNeeds),
  ),
  stateFolder: v.string(),
});
