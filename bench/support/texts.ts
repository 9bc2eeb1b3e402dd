import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

export const PROSE = "Deliveries to the northern depot resume on Monday, once the 3 delayed pallets are counted. ";

/** Someone else's source, to which no check was tuned. */
export const CODE = readFileSync(createRequire(import.meta.url).resolve("ipaddr.js"), "utf8");

export const fill = (text: string, size: number) => "".padEnd(size, text);

export const digest = (seed: number | string) => hash("sha256", String(seed));

/** What a database or an API returns: JSON as text, with many short strings, dates and ids. */
export const rowsAsJson = (count: number) =>
  JSON.stringify(
    Array.from({ length: count }, (_, id) => ({
      id,
      name: `Depot ${id} of the north`,
      opened: new Date(id * 1e9).toISOString(),
      commit: digest(id).slice(0, 40),
      tags: ["cold", "bonded"],
    })),
    null,
    2,
  );

/** It has the shape of a key, and opens nothing. */
export const madeUpKey = (seed: number) => `sk_live_${hash("sha256", String(seed), "base64").replace(/\W/g, "x")}`;
