import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { hasToken, useLive } from "../api.js";
import { useTitle } from "../location.js";
import { Commands, Example } from "../parts/examples.js";
import { LoadStatus } from "../parts/status.js";
import {
  alertmanagerReceiver,
  DEFAULT_SERVICE,
  otlpVariables,
  sentryDsn,
  serviceName,
  TOKEN_PLACEHOLDER,
} from "../setup.js";

const POLL_MS = 10_000;

/** It holds nothing that a report said, so it also opens for one who has only the send token. */
export function ConnectView({ isLocked }: { isLocked: boolean }): JSX.Element {
  // Only an answer tells whether the inbox has tokens. What it told holds while the inbox is away.
  const live = useLive("v1/filters", POLL_MS);
  const needsToken = useRef<boolean>();
  if (isLocked || hasToken()) needsToken.current = true;
  else if (live.data || live.progress !== undefined) needsToken.current ??= false;
  useTitle("Connect a service");
  return (
    <>
      <div class="title">
        <h1>Connect a service</h1>
        <span class="quiet">with the SDK, exporter or alerts that it already has</span>
      </div>
      {needsToken.current === undefined ? (
        <LoadStatus live={live} />
      ) : (
        <Ways needsToken={needsToken.current} />
      )}
    </>
  );
}

function Ways({ needsToken }: { needsToken: boolean }): JSX.Element {
  const [typedName, setTypedName] = useState("");
  const [typedToken, setTypedToken] = useState("");
  const service = serviceName(typedName);
  const token = needsToken ? typedToken.trim() : undefined;
  const sender = { service, token };
  return (
    <>
      <div class="card panel">
        <div class="split">
          <Field
            id="service"
            label="Service name"
            placeholder={DEFAULT_SERVICE}
            note="Its reports are listed under this name."
            warning={
              ["", service].includes(typedName.trim())
                ? undefined
                : `It is written as ${service}: a name has only letters, digits, ".", "_" and "-".`
            }
            onInput={setTypedName}
          />
          {needsToken && (
            <Field
              id="send-token"
              label="Send token"
              placeholder={TOKEN_PLACEHOLDER}
              note="The inbox never tells it. Paste it to fill it in below; it is neither sent nor stored."
              warning={
                /\W/.test(token ?? "")
                  ? `Sentry's JavaScript SDK refuses a key with anything but letters, digits and "_". Give the inbox another send token for it.`
                  : undefined
              }
              onInput={setTypedToken}
            />
          )}
        </div>
      </div>
      <section class="card panel">
        <h2>Sentry's SDKs, OpenTelemetry and Alertmanager</h2>
        <Example title="Sentry DSN" text={sentryDsn(sender)} />
        <p class="quiet">
          Give it to the SDK as <code>dsn</code>, or in <code>SENTRY_DSN</code>. Browsers can send only if the
          inbox was started with <code>--allow-origin</code> and their site's origin. As anyone can read a
          page, give it <code>FAILFORM_INBOX_BROWSER_TOKEN</code> and not the send token.
        </p>
        <Example title="OpenTelemetry variables" text={otlpVariables(sender)} />
        <Example title="Alertmanager receiver" text={alertmanagerReceiver(sender)} />
        <p class="quiet">
          Name it in a route. With <code>continue: true</code>, the routes after that one still get the alert.
        </p>
      </section>
      <section class="card panel">
        <h2>Scripts and Failform's own apps</h2>
        <Commands token={token} />
      </section>
    </>
  );
}

interface FieldProps {
  id: string;
  label: string;
  placeholder: string;
  note: string;
  warning: string | undefined;
  onInput: (value: string) => void;
}

function Field({ id, label, placeholder, note, warning, onInput }: FieldProps): JSX.Element {
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {/* The browser must not keep a token, nor send it off to be spelt. */}
      <input
        id={id}
        placeholder={placeholder}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        aria-describedby={`${id}-note`}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
      <p id={`${id}-note`} class="quiet small">
        {note}
      </p>
      {warning && (
        <p class="alert" role="alert">
          {warning}
        </p>
      )}
    </div>
  );
}
