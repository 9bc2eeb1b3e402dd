export const ROLES = ["workload", "supervisor", "operator"] as const;
export type Role = (typeof ROLES)[number];

/** The secret check knows a token by this. */
export const TOKEN_PREFIX = "gltk_";

/** The prefix, the credential's id, which is no secret, and 256 random bits. */
export const TOKEN = /^gltk_([\da-f]{10})_[\da-f]{64}$/;
