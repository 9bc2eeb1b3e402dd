import { expect, test } from "vitest";
import { credentialName, HOME_CREDENTIALS } from "../../../src/engine/paths/credentials.ts";

const KEYS = [
  ...HOME_CREDENTIALS.map(({ names }) => `/home/ann/${names.join("/")}/`),
  ...["/etc/shadow/", "/etc/gshadow/", "/a/id_ed25519/", "/a/ssh_host_rsa_key/", "/proc/1/environ/", "/a/.env/"],
];

test("the quick look lets no credential's name go by", () => {
  expect(KEYS.filter((key) => !credentialName(key, false, false))).toEqual([]);
  expect(KEYS.filter((key) => !credentialName(key.toUpperCase(), true, false))).toEqual([]);
});
