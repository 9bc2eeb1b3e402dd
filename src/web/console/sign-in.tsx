import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import { Empty, Notice } from "../kit/parts.tsx";
import { Message } from "../text/text.tsx";
import { signIn } from "./api.ts";
import { hasLapsed, takeLinkCode } from "./session.ts";

/** Spends a sign-in link, whether the page was opened by it or was open already. */
export function useSignInLink(): { busy: boolean; problem: string } {
  const [state, setState] = useState({ busy: location.hash.startsWith("#link="), problem: "" });
  useEffect(() => {
    const spend = async () => {
      const link = takeLinkCode();
      if (link) setState({ busy: false, problem: await signIn({ link }).then(() => "", messageOf) });
    };
    void spend();
    addEventListener("hashchange", spend);
    return () => removeEventListener("hashchange", spend);
  }, []);
  return state;
}

export function SignIn({ linkProblem }: { linkProblem: string }) {
  const [problem, setProblem] = useState("");
  const submit = (form: HTMLFormElement) =>
    signIn({ credential: String(new FormData(form).get("credential")).trim() }).catch((error) =>
      setProblem(messageOf(error)),
    );
  return (
    <main class="page sign-in">
      <h1 class="unseen">Sign in</h1>
      <Empty icon="shield" title="Sign in from a terminal">
        {hasLapsed() && <p>Your session has ended: the gate was restarted, or its time ran out.</p>}
        <p>This gives you a link that works once:</p>
        <pre class="command">gatelatch console</pre>
        {(problem || linkProblem) && (
          <Notice tone="deny">
            <Message>{problem || linkProblem}</Message>
          </Notice>
        )}
        <details>
          <summary>Use an operator’s token instead</summary>
          <form
            onSubmit={(event) => {
              event.preventDefault();
              void submit(event.currentTarget);
            }}
          >
            <input name="credential" type="password" aria-label="Operator’s token" autocomplete="off" required />
            <button type="submit" class="primary">
              Sign in
            </button>
          </form>
        </details>
      </Empty>
    </main>
  );
}
