import { describe, expect, test } from "vitest";
import { gateWith } from "./support.ts";

describe("a recursive read", async () => {
  const paths = { write: ["."], deny: ["**/*.pem", "vault"] };
  const { sh, call } = await gateWith({ paths }, { files: ["/top/ws/vault/a.txt", "/top/ws/src/.env.local"] });
  const exclusionIn = ({ text }) => [...new Set(text.match(/(?<=To leave it out, add `)[^`]+/g))].join(" ");

  test.each([
    "grep -rn x . §",
    "rg --hidden x §",
    "git grep x -- §",
    "find . -type f § -exec cat {} +",
    "diff -r § api src",
  ])("is refused with an exclusion that makes it pass: %s", (command) => {
    const refused = sh(command.replace("§", ""));
    expect(refused.summary).toBe("deny path_denied");
    expect(sh(command.replace("§", exclusionIn(refused))).text).toBe("");
  });

  test("by the search tool too", () => {
    const refused = call("search", { pattern: "x" });
    expect(refused.summary).toBe("deny path_denied");
    expect(call("search", { path: ".", pattern: "x", glob: exclusionIn(refused) }).text).toBe("");
    expect(call("search", { path: "/top/ws", pattern: "/etc/passwd", glob: "*.{ts,js}" }).text).toBe("");
  });

  test.each([
    ["grep -r x . --include=*.ts", "allow"],
    ["grep -r x api --exclude=.e*", "allow"],
    ["grep -r x . --exclude=a --include=*.ts", "deny"],
    ["grep -r x api --exclude=.env --include=.env", "deny"],
    ["grep -r x . --include='*.txt'", "deny"],
    ["find . -name '*.ts' | xargs grep -r x", "deny"],
  ])("%s: %s", (command, verdict) => expect(sh(command).verdict).toBe(verdict));
});

describe("ignore rules", () => {
  const verdictsWith = async (texts, ...commands) => {
    const { sh } = await gateWith({}, { texts });
    return commands.map((command) => sh(command).verdict);
  };
  const ignoring = { "/top/ws/.gitignore": "# local\r\n.env\r\n/*.pem\r\n" };

  test("spare what ripgrep and git pass over, and nothing else", async () => {
    expect(await verdictsWith(ignoring, "rg --hidden x", "git grep x", "cd api && rg -. x")).toEqual([
      "allow",
      "allow",
      "allow",
    ]);
    expect(await verdictsWith(ignoring, "grep -r x .", "rg -u x", "rg -g '*.pem' x", "rg x key.pem")).toEqual(
      Array(4).fill("deny"),
    );
  });

  test("can be undone further down, or by the command itself", async () => {
    expect(await verdictsWith({ ...ignoring, "/top/ws/api/.ignore": "!.env" }, "rg x", "git grep x")).toEqual([
      "deny",
      "allow",
    ]);
    expect(await verdictsWith(ignoring, "rm .gitignore; rg x", "echo '!*' > api/.ignore; rg x api")).toEqual([
      "deny",
      "deny",
    ]);
  });
});

test("a file's name cannot become an option or another path", async () => {
  const { sh } = await gateWith({}, { files: ["/top/ws/out/-delete", "/top/ws/src/a /etc/passwd"] });
  const commands = ["cd out && find *", "find src -type f | xargs cat", "find src -type f -print0 | xargs -0 cat"];
  expect(commands.map((command) => sh(command).verdict)).toEqual(["ask", "ask", "allow"]);
});

test("git is not trusted in a folder that only looks like a repository", async () => {
  const { sh } = await gateWith({}, { files: ["/top/ws/out/r/HEAD", "/top/ws/out/r/objects/"] });
  const commands = ["git -C out/r log", "echo a > src/HEAD; git -C src log", "git -C out log"];
  expect(commands.map((command) => sh(command).verdict)).toEqual(["ask", "ask", "allow"]);
});

describe("the coding-agent preset", async () => {
  const { call, sh } = await gateWith();

  test.each([
    ["read", { path: ".git/config" }, "allow"],
    ["list", { path: "." }, "allow"],
    ["glob", { path: ".", pattern: "**/*.{ts,pem}" }, "allow"],
    ["write", { path: "src/b.ts", content: "../../etc" }, "allow"],
    ["edit", { path: "src/a.ts", old_string: "/etc/passwd", new_string: "http://10.0.0.1" }, "allow"],
    ["delete", { path: "out" }, "allow"],
    ["fetch", { urls: ["https://example.com"] }, "allow"],
    ["web_search", { query: "http://10.0.0.1" }, "allow"],
    ["agent", { prompt: "Read /etc/passwd" }, "allow"],
    ["bookkeeping", { todos: [{ content: "../a" }] }, "allow"],
    ["write", { path: ".git/hooks/pre-commit", content: "" }, "ask needs_human"],
    ["patch", { paths: ["src/a.ts", "src/.envrc"], patch: "" }, "ask needs_human"],
    ["fetch", { url: "http://localhost:3000" }, "ask needs_human"],
    ["read", { path: ".env" }, "deny path_denied"],
    ["glob", { path: ".", pattern: "../*" }, "deny path_outside_workspace"],
    ["glob", { pattern: "{src,/etc}/*" }, "deny path_outside_workspace"],
    ["search", { path: "../outside", pattern: "x" }, "deny path_outside_workspace"],
    ["edit", { path: "gatelatch.yaml" }, "deny gate_protected"],
  ])("%s %j: %s", (tool, args, summary) => expect(call(tool, args).summary).toBe(summary));

  test("a write that makes code run later asks, however it gets there", async () => {
    const gate = await gateWith({}, { files: ["/top/ws/out/kit/.husky/pre-push"] });
    const commands = [
      "cp -r out/kit/. .",
      "ln -s .git g; echo a > g/config",
      "find out -type f -exec sed -i d {} +",
      "rm -r out/kit",
      "find out/kit -delete",
      "rm -r out",
    ];
    expect(commands.map((command) => gate.sh(command).verdict)).toEqual(["ask", "ask", "ask", "ask", "ask", "allow"]);
    expect(sh("cat .git/config").verdict).toBe("allow");
  });

  test("with no roots, reads pass and changes ask", async () => {
    const gate = await gateWith({ paths: {} });
    const judged = [
      gate.call("read", { path: "/etc/passwd" }),
      gate.sh("ls >/dev/null"),
      gate.call("write", { path: "a" }),
      gate.sh("rm a"),
    ];
    expect(judged.map(({ verdict }) => verdict)).toEqual(["allow", "allow", "ask", "ask"]);
  });

  test("`paths.outside: ask` softens reads alone", async () => {
    const gate = await gateWith({ paths: { write: ["."], outside: "ask" } });
    const { findings } = gate.sh("cat ../outside/private.txt /etc/passwd; ls ../outside");
    expect(findings.map(({ action, scope }) => [action, scope])).toEqual([
      ["ask", "folder:/top/outside"],
      ["ask", "folder:/etc"],
    ]);
    expect([gate.sh("touch ../a").verdict, gate.call("read", { path: "~/.ssh/a" }).verdict]).toEqual(["deny", "deny"]);
  });
});

test("of several fields that are searched, only the one at fault is named", async () => {
  const roles = { left: "search-path", "more.right": "search-path", "a\\.b": "search-path" };
  const { call } = await gateWith({ tools: { compare: { action: "allow", readonly: true, roles } } });
  const blamed = (args) => call("compare", args).findings.map(({ field }) => field);
  expect(blamed({ left: "src", more: [{ right: ["src", "../outside"] }] })).toEqual(["args.more.right"]);
  expect(blamed({ left: "../outside", more: { right: "src" } })).toEqual(["args.left"]);
  expect(blamed({ left: "src", "a.b": "../outside" })).toHaveLength(1);
  expect(blamed({ left: { inner: "src" } })).toEqual(["args.left"]);
  expect(blamed({ left: "src" })).toEqual([]);
});
