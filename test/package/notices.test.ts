import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";

const sections = readFileSync(join(inject("dist"), "THIRD-PARTY-NOTICES.txt"), "utf8")
  .split(/^={80}\n/m)
  .slice(1);

test.each(["commander", "yaml", "preact", "pg", "@opentelemetry/api"])(
  "the build passes on the licence of %s",
  (name) => {
    const section = sections.find((text) => text.startsWith(`${name} `));
    expect(section).toContain(readFileSync(join("node_modules", name, "LICENSE"), "utf8").trim());
  },
);

test("every bundled library may be passed on with no more than its notice", () => {
  const headings = sections.map((text) => text.split("\n")[0]);
  expect(headings.filter((heading) => !/\((?:MIT|ISC|BSD-[23]-Clause|Apache-2\.0)\)$/.test(heading))).toEqual([]);
});

test("a licence that is only in a README is passed on too", () => {
  expect(sections.find((text) => text.startsWith("pgpass "))).toMatch(/Copyright .*Permission is hereby granted/s);
});
