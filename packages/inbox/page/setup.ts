// What a sender needs to be told, as text to copy.
import { shellQuoted } from "@failform/runtime/words";

export interface Sender {
  service: string;
  /** Undefined if the inbox needs none, and empty if it is not known. */
  token: string | undefined;
}

export const DEFAULT_SERVICE = "my-service";
export const TOKEN_PLACEHOLDER = "SEND_TOKEN";

/** What was typed, as it can stand in a DSN's path. */
export function serviceName(typed: string): string {
  const name = typed.trim().replace(/[^\w.-]+/g, "-");
  return /^\.{0,2}$/.test(name) ? DEFAULT_SERVICE : name;
}

/** SDKs insist on a key and a numeric project, so the folder before that names the source. */
export function sentryDsn({ service, token }: Sender): string {
  const key = token === undefined ? "failform" : inUrl(token);
  return `${baseUrl().replace("//", () => `//${key}@`)}/${service}/1`;
}

export function otlpVariables({ service, token }: Sender): string {
  return Object.entries({
    OTEL_EXPORTER_OTLP_ENDPOINT: baseUrl(),
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    ...(token !== undefined && { OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${inUrl(token)}` }),
    OTEL_SERVICE_NAME: service,
    OTEL_METRICS_EXPORTER: "none",
  })
    .map(([name, value]) => `export ${name}=${shellWord(value)}`)
    .join("\n");
}

/** A JSON string is one in YAML too. */
export function alertmanagerReceiver({ token }: Sender): string {
  const lines = [
    "receivers:",
    "  - name: failform",
    "    webhook_configs:",
    `      - url: ${JSON.stringify(`${baseUrl()}/v1/alertmanager`)}`,
  ];
  if (token !== undefined) {
    lines.push(
      "        http_config:",
      "          authorization:",
      `            credentials: ${JSON.stringify(token || TOKEN_PLACEHOLDER)}`,
    );
  }
  return lines.join("\n");
}

/** Commands that send in Failform's own form, by title. */
export function commands(token: Sender["token"]): Record<string, string> {
  const url = `${baseUrl()}/v1/reports`;
  const secret = token ? shellWord(token) : `$${TOKEN_PLACEHOLDER}`;
  const bearer = token ? shellWord(`Authorization: Bearer ${token}`) : `"Authorization: Bearer ${secret}"`;
  const [header, variable] =
    token === undefined ? ["", ""] : [`  -H ${bearer} \\\n`, `FAILFORM_REPORT_TOKEN=${secret} `];
  const envelope = `{"name": "BackupFailed", "message": "the nightly backup failed", "cause": "disk full"}`;
  return {
    "From any script": `curl ${shellWord(`${url}?source=backup`)} \\\n${header}  -d '${envelope}'`,
    "From a command that may fail": `${variable}failform run --report ${shellWord(url)} -- ls /no/such/folder`,
    "From every Failform app": `export ${variable}FAILFORM_REPORT=${shellWord(url)}`,
  };
}

/** With the plugin's prefix, and no slash at the end. */
function baseUrl(): string {
  return location.origin + location.pathname.replace(/\/$/, "");
}

function inUrl(token: string): string {
  // Half of a surrogate pair cannot be encoded.
  return encodeURIComponent(token.replace(/\p{Cs}/gu, "")) || TOKEN_PLACEHOLDER;
}

function shellWord(text: string): string {
  return /^[\w%+,./:=@-]+$/.test(text) ? text : shellQuoted(text);
}
