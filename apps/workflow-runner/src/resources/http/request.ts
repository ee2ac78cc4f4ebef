import { asText, type JsonObject } from "../../data/json.js";
import type { Fields } from "../../fields/fields.js";
import {
  BOOLEAN,
  inAnyCase,
  type Kind,
  numberIn,
  OBJECT,
  oneOf,
  orDigits,
  STRING,
} from "../../fields/kinds.js";
import { encodeForm, readBody } from "./body.js";
import { readTls, type TlsSettings } from "./tls.js";

export interface HttpRequest {
  method: string;
  url: URL;
  /** By lower-case name. */
  headers: Record<string, string>;
  body: string | undefined;
  json: boolean;
  followRedirects: boolean;
  /** In seconds. */
  timeouts: Record<"total" | "open" | "write" | "read", number>;
  proxy: URL | undefined;
  tls: TlsSettings | undefined;
}

const METHOD = inAnyCase(oneOf("GET", "POST", "PUT", "DELETE", "HEAD", "PATCH", "OPTIONS", "TRACE"));
const SECONDS = orDigits(numberIn(0.001));
// Ruby's own, which Floe leaves in place.
const DEFAULT_TIMEOUT = 60;

const ADDRESS: Kind<URL> = {
  expected: "an http:// or https:// URL",
  read: (value) =>
    typeof value === "string" && /^https?:/i.test(value) && URL.canParse(value) ? new URL(value) : undefined,
};

export function readRequest(fields: Fields): HttpRequest {
  const url = fields.required("Url", ADDRESS) ?? new URL("about:blank");
  addQuery(url, fields.optional("QueryParameters", OBJECT) ?? {});
  const given = Object.entries(fields.optional("Headers", OBJECT) ?? {});
  const headers = Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), asText(value)]));
  const options = fields.within(["Options"], fields.optional("Options", OBJECT) ?? {}, readOptions);
  const body = readBody(fields, headers, options.json);
  headers["user-agent"] ??= "failform-workflow-runner";
  return {
    ...options,
    method: fields.optional("Method", METHOD) ?? "GET",
    url,
    headers,
    body,
    proxy: fields.object("Proxy", readProxy),
    tls: fields.object("Ssl", readTls),
  };
}

function readOptions(fields: Fields): Pick<HttpRequest, "json" | "followRedirects" | "timeouts"> {
  const total = fields.optional("Timeout", SECONDS);
  const timeout = (name: string): number => fields.optional(name, SECONDS) ?? total ?? DEFAULT_TIMEOUT;
  return {
    json: fields.optional("Encoding", oneOf("JSON")) === "JSON",
    followRedirects: fields.optional("FollowRedirects", BOOLEAN) ?? true,
    timeouts: {
      total: total ?? Infinity,
      open: timeout("OpenTimeout"),
      write: timeout("WriteTimeout"),
      read: timeout("ReadTimeout"),
    },
  };
}

function readProxy(fields: Fields): URL | undefined {
  const url = fields.required("Uri", ADDRESS);
  const [user, password] = [fields.optional("User", STRING), fields.optional("Password", STRING)];
  if (url && user !== undefined) url.username = encodeURIComponent(user);
  if (url && password !== undefined) url.password = encodeURIComponent(password);
  return url;
}

/** As in Floe, a parameter replaces one of its name in the URL. */
function addQuery(url: URL, parameters: JsonObject): void {
  for (const name of Object.keys(parameters)) if (url.searchParams.has(name)) url.searchParams.delete(name);
  const added = encodeForm(Object.entries(parameters));
  if (added) url.search += url.search ? `&${added}` : added;
}
