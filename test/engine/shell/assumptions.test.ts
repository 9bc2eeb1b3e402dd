import { describe, expect, test } from "vitest";
import { gateWith } from "./support.ts";

const { sh } = await gateWith({ shell: { allow: ["npm test"] } }, { files: ["/top/ws/lib/.git/"] });

describe("a `cd` to a folder that is there succeeds", () => {
  test.each([
    "cd src; cat ../out/old.txt",
    "cd near\nrm ../out/old.txt",
    "cd src; npm test ../out/old.txt",
    "pushd src; ls; popd; ls",
    "for d in src out api lib; do cd $d; ls; cd ..; done; cat src/a.ts",
  ])("%j", (command) => expect(sh(command).text).toBe(""));

  test.each([
    "cd none; rm ../a",
    "cd src/a.ts; rm ../a",
    "cd none/../src; rm ../a",
    "cd --bad src; rm ../a",
    "cd src < none; rm ../a",
    "false && cd src; rm ../a",
    "cd src & rm ../a",
    "rm -r src; cd near; rm ../a",
    "rm near; cd near; rm ../a",
    "mv src old; cd src; rm ../a",
    "(sleep 1; cd src; rm ../a) | chmod 0 src",
    "npm test; cd src; rm ../a",
    "cd src; cat ../.env",
    "cd src; rm ../../a",
  ])("but not here: %j", (command) => expect(sh(command).verdict).toBe("deny"));
});

describe("the top of the repository is known", () => {
  test.each([
    ["src", "cd $(§) && npm test", "allow"],
    ["src", 'cd "$(§)"; cat src/a.ts', "allow"],
    ["src", 'top=$(§); cp "$top/src/a.ts" "$top/out/"', "allow"],
    ["src", 'cat "$(§)/.env"', "deny"],
    ["src", "cd $(§) && rm gatelatch.yaml", "deny"],
    ["src", 'cat "$(§ < none)/etc/passwd"', "ask"],
    ["lib", "cd $(§) && cat a", "ask"],
    ["near", "cd $(§) && cat a", "ask"],
    [".git", "cd $(§) && cat a", "ask"],
  ])("in %s, %j: %s", (folder, command, verdict) => {
    const cwd = `/top/ws/${folder}`;
    expect(sh(command.replace("§", "git rev-parse --show-toplevel"), { cwd }).verdict).toBe(verdict);
  });
});
