import type { JSX } from "preact";
import type { Choices } from "../../src/answers.js";
import { hasToken, useLive } from "../api.js";
import { CopyButton } from "./text.js";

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
  const url = new URL("v1/reports", location.href).href;
  const [header, variable] = hasToken()
    ? [`  -H "Authorization: Bearer $SEND_TOKEN" \\\n`, "FAILFORM_REPORT_TOKEN=$SEND_TOKEN "]
    : ["", ""];
  const envelope = `{"name": "BackupFailed", "message": "the nightly backup failed", "cause": "disk full"}`;
  return (
    <section class="card first">
      <h2>No failures have been reported yet</h2>
      <p class="quiet">Send one, and it appears here within seconds.</p>
      <Example
        title="From any script"
        command={`curl '${url}?source=backup' \\\n${header}  -d '${envelope}'`}
      />
      <Example
        title="From a command that may fail"
        command={`${variable}failform run --report ${url} -- ls /no/such/folder`}
      />
      <Example title="From every Failform app" command={`export ${variable}FAILFORM_REPORT=${url}`} />
    </section>
  );
}

function Example({ title, command }: { title: string; command: string }): JSX.Element {
  return (
    <div class="example">
      <div class="heading">
        <h3>{title}</h3>
        <CopyButton label="Copy" text={() => command} />
      </div>
      <pre class="excerpt">{command}</pre>
    </div>
  );
}
