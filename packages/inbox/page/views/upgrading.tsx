import type { JSX } from "preact";
import { useLive } from "../api.js";
import { useTitle } from "../location.js";

/** Stands in for every view until the inbox answers again. The address stays, so a link then opens. */
export function Upgrading(): JSX.Element {
  const { progress } = useLive("v1/filters");
  useTitle("Upgrading");
  return (
    <section class="card sign-in">
      <h1>The inbox is being upgraded</h1>
      <label for="progress">
        It is regrouping its stored reports
        {progress === undefined ? "" : `: ${Math.floor(progress * 100)}% done`}.
      </label>
      <progress id="progress" value={progress} />
      <p class="quiet">
        Until then it takes no new ones. Reporters keep theirs, and try again. This page goes on by itself.
      </p>
    </section>
  );
}
