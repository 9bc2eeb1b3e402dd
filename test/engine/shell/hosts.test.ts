import { expect, test } from "vitest";
import { gateWith } from "./support.ts";

const { call, sh } = await gateWith();
const TERMINAL = { cwd: "/top/ws", context: { keepsFolder: true } };

test.each(["cd src", "cd src && ls", "pushd src", "f() { cd src; }; f", "eval 'cd src'", 'cd "$DIR"'])(
  "a terminal that keeps its folder refuses `%s`",
  (command) => {
    expect(sh(command, TERMINAL)).toMatchObject({
      summary: "deny command_unclear",
      text: expect.stringContaining("subshell"),
    });
    expect(sh(command).verdict).not.toBe("deny");
  },
);

test.each(["ls", "(cd src && cat a.ts)", "cd /top/ws/ && ls", "cd ./ && ls", "sh -c 'cd src'", "git -C src status"])(
  "a terminal that keeps its folder passes `%s`",
  (command) => expect(sh(command, TERMINAL).summary).toBe("allow"),
);

test.each([".claude/skills/a/SKILL.md", ".claude/agents/a.md", ".gemini/commands/a.toml", ".github/agents/a.md"])(
  "a host starts programs from %s, so a write asks and a read passes",
  (path) => expect(["write", "read"].map((tool) => call(tool, { path }).verdict)).toEqual(["ask", "allow"]),
);
