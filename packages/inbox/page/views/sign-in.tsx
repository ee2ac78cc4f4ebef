import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { signIn } from "../api.js";

export function SignIn(): JSX.Element {
  const [problem, setProblem] = useState<string>();
  async function submit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    setProblem(await signIn(String(new FormData(event.currentTarget).get("token")).trim()));
  }
  return (
    <form class="card sign-in" onSubmit={submit}>
      <h1>This inbox needs a token</h1>
      <label for="token" class="quiet">
        Read token. It is kept until you close this tab.
      </label>
      <input id="token" name="token" type="password" autocomplete="current-password" required />
      {problem && (
        <p class="alert" role="alert">
          That did not work: {problem}.
        </p>
      )}
      <button type="submit" class="button primary">
        Open the inbox
      </button>
    </form>
  );
}
