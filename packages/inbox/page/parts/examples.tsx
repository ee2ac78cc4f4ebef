import type { JSX } from "preact";
import { commands, type Sender } from "../setup.js";
import { CopyButton } from "./text.js";

export function Commands({ token }: Pick<Sender, "token">): JSX.Element {
  return (
    <>
      {Object.entries(commands(token)).map(([title, command]) => (
        <Example key={title} title={title} text={command} />
      ))}
    </>
  );
}

export function Example({ title, text }: { title: string; text: string }): JSX.Element {
  return (
    <section class="example" aria-label={title}>
      <div class="heading">
        <h3>{title}</h3>
        <CopyButton label="Copy" text={() => text} />
      </div>
      <pre class="excerpt">{text}</pre>
    </section>
  );
}
