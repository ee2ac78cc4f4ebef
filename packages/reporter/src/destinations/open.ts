import { hash } from "node:crypto";
import { unescape as decode } from "node:querystring";
import { pathToFileURL } from "node:url";
import { isSecretKey } from "@failform/error-envelope/text";
import { absolutePath } from "@failform/runtime/paths";
import { pathSecrets, privateParts, publicUrl } from "./address.js";
import { cloudEvents } from "./cloudevents.js";
import { type Credentials, type Destination, invalidDestination, type Transport } from "./destination.js";
import { file } from "./file.js";
import { otlp } from "./otlp/otlp.js";
import { sentry } from "./sentry.js";

const transports = new Map<string, (url: URL, credentials: Credentials) => Transport>([
  ["file", file],
  ["http", cloudEvents],
  ["https", cloudEvents],
  ["otlp+http", otlp],
  ["otlp+https", otlp],
  ["sentry+http", sentry],
  ["sentry+https", sentry],
]);

const FORMS =
  "give file:PATH, http(s)://HOST/PATH, otlp+http(s)://HOST/v1/logs or sentry+http(s)://KEY@HOST/PROJECT";

/** Parses each URL once, and drops repeats. */
export function openDestinations(to: string[], { token, env }: Credentials): Destination[] {
  if (!Array.isArray(to)) throw invalidDestination("`to` must be a list of URLs", FORMS);
  // A token that was read from a file tends to end in a newline.
  const credentials = { token: token?.trim() || undefined, env };
  const destinations = to.map((text, index) => openDestination(String(text).trim(), index, credentials));
  return [...new Map(destinations.map((destination) => [destination.key, destination])).values()];
}

/** Whether a destination is sent recoveries and changes. Throws a `Failure` if it is no destination. */
export function takesEvents(url: string): boolean {
  return openDestinations([url], { env: {} }).every((destination) => destination.takesEvents);
}

function openDestination(text: string, index: number, credentials: Credentials): Destination {
  const [, prefix = "", protocol = ""] = /^(\w+\+)?(\w+):/.exec(text.toLowerCase()) ?? [];
  const open = transports.get(prefix + protocol);
  const url = open && parseUrl(text.slice(prefix.length));
  if (!open || !url) throw invalidDestination(`${nameOf(text, index)} is not a report destination`, FORMS);

  const transport = open(url, credentials);
  const bare = `${prefix}${url.protocol}//${url.host}${url.pathname}`;
  const address = new URL(bare + url.search);
  const shown = publicUrl(address);
  const query = [...url.searchParams];
  const isSecret = ([name]: [string, string]): boolean =>
    isSecretKey(name) || /^(?:key|sig|code)$/i.test(name);
  const identity = JSON.stringify([bare, query.filter((parameter) => !isSecret(parameter))]);
  return {
    ...transport,
    key: hash("sha256", identity).slice(0, 16),
    url: shown,
    complete: shown === bare && !url.username && !url.password && !url.search && !transport.needsHeaders,
    secrets: [
      decode(url.password || url.username),
      ...query.filter(isSecret).map(([, value]) => value),
      ...pathSecrets(address),
      ...(transport.secrets ?? []),
    ],
    privateParts: privateParts(address),
  };
}

/** Enough of what is no URL to find it by. */
function nameOf(text: string, index: number): string {
  // It may be the rest of the URL before it, which was cut at a comma.
  if (index > 0 && !/^[\w+]+:\//.test(text)) return `entry ${index + 1}`;
  if (/^[.~]*\/(?!\/)/.test(text)) return `"${text}"`;
  const [, scheme = "", rest = ""] = /^([\w+]*:\/\/)?(.*)/s.exec(text) ?? [];
  // With a slash before it, an @ may be in the path as well as after a password.
  if (/[/?#].*@/s.test(rest)) return `"${scheme}…"`;
  return `"${scheme}${rest.replace(/.*@/s, "…").replace(/([/?#]).+/s, "$1…")}"`;
}

function parseUrl(text: string): URL | undefined {
  // `file:PATH` is a path as the shell gave it, so `#`, `?` and `%` mean themselves.
  const path = /^file:(?!\/\/)(.*)/is.exec(text)?.[1];
  if (path !== undefined) return path ? fileUrl(path) : undefined;
  // In `http://$UNSET/PATH`, the parser would take the path for the host.
  return /^(?:file:\/\/|\w+:\/\/[^/])/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

function fileUrl(path: string): URL {
  const absolute = absolutePath(path);
  if (absolute) return pathToFileURL(absolute);
  const base = path.startsWith("~/") ? "home" : "working";
  throw invalidDestination(`cannot find "file:${path}" without a ${base} folder`, "give an absolute path");
}
