import type { Check } from "../check.ts";
import { findInKeys, findInValues } from "./find.ts";
import { judgeDestinations } from "./judge.ts";
import { findInRoutes, withSiblings } from "./siblings.ts";

/** Judges every URL and host in a call. */
export const checkDestinations: Check = (subject) => {
  const inValues = findInValues(subject);
  const inKeys = findInKeys(subject);
  if (inValues.length === 0 && inKeys.length === 0) return undefined;
  return judgeDestinations(subject, [
    ...withSiblings(subject, inValues),
    ...findInRoutes(subject, inValues),
    ...inKeys,
  ]);
};
