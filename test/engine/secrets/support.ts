import { findSensitive } from "../../../src/engine/secrets/scan.ts";

/** Every secret that would stop a call. */
export const findSecrets = (text) =>
  findSensitive(text)
    .filter(({ blocks }) => blocks)
    .map(({ start, end, detector }) => ({ start, end, detector }));
