import { Text } from "../text/text.tsx";

const WORDING: Record<string, string> = {
  rule: "Calls that meet the condition",
  host: "Calls that reach",
  program: "Commands that start with",
};

/** One thing that a grant lets through without asking. */
export function Scope({ scope }: { scope: string }) {
  const [, kind = "", subject = ""] = /^(\w+):(.*)$/s.exec(scope) ?? [];
  if (kind === "flow") return <>Calls that could send out what this conversation has taken in, until it ends</>;
  if (scope === "tool:(new)") return <>Calls of this tool, though it is new and has not been accepted</>;
  if (scope === "tool:(unlisted)") return <>Calls of this tool, though its server does not list it</>;
  if (kind === "tool") return <>Any call of this tool, with any arguments that the policy accepts</>;
  return (
    <>
      {WORDING[kind] ?? "Calls that ask for"}{" "}
      <code>
        <Text>{kind in WORDING ? subject : scope}</Text>
      </code>
    </>
  );
}
