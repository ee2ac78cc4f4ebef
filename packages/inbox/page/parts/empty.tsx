import type { JSX } from "preact";
import type { Choices } from "../../src/answers.js";
import { hasToken, useLive } from "../api.js";
import { linkTo } from "../location.js";
import { Commands } from "./examples.js";

/** An empty list says `title`, unless the whole inbox is empty: then it shows how to fill it. */
export function Empty({ title, text }: { title: string; text: string }): JSX.Element | null {
  const { data } = useLive<Choices>("v1/filters");
  if (!data) return null;
  if (data.source.length > 0) {
    return (
      <section class="card empty">
        <h2>{title}</h2>
        <p class="quiet">{text}</p>
      </section>
    );
  }
  return (
    <section class="card first">
      <h2>No failures have been reported yet</h2>
      <p class="quiet">
        <a href={linkTo({ view: "connect" })}>Connect a service</a> that uses Sentry's SDK, OpenTelemetry or
        Alertmanager. Or send one from here, and it appears within seconds.
      </p>
      <Commands token={hasToken() ? "" : undefined} />
    </section>
  );
}
