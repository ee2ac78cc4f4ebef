import { createHash } from "node:crypto";
import { unescape as decode } from "node:querystring";
import { pathToFileURL } from "node:url";
import { isSecretKey } from "@failform/error-envelope/text";
import { absolutePath } from "../absolute-path.js";
import { cloudEvents } from "./cloudevents.js";
import { type Destination, invalidDestination, type Transport } from "./destination.js";
import { file } from "./file.js";
import { otlp } from "./otlp.js";
import { sentry } from "./sentry.js";

const transports = new Map<string, (url: URL, token?: string) => Transport>([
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
export function openDestinations(to: string[], token: string | undefined): Destination[] {
  if (!Array.isArray(to)) throw invalidDestination("`to` must be a list of URLs", FORMS);
  // A token that was read from a file tends to end in a newline.
  const destinations = to.map((text) => openDestination(String(text).trim(), token?.trim() || undefined));
  return [...new Map(destinations.map((destination) => [destination.key, destination])).values()];
}

function openDestination(text: string, token: string | undefined): Destination {
  const [, prefix = "", protocol = ""] = /^(\w+\+)?(\w+):/.exec(text.toLowerCase()) ?? [];
  const open = transports.get(prefix + protocol);
  const url = open && parseUrl(text.slice(prefix.length));
  if (!open || !url) {
    const shown = text.replace(/^([\w+]*:\/\/)?.*@/s, "$1…").replace(/\?.*/s, "…");
    throw invalidDestination(`"${shown}" is not a report destination`, FORMS);
  }

  const transport = open(url, token);
  const bare = `${prefix}${url.protocol}//${url.host}${url.pathname}`;
  const query = [...url.searchParams];
  const isSecret = ([name]: [string, string]): boolean =>
    isSecretKey(name) || /^(?:key|sig|code)$/i.test(name);
  const identity = JSON.stringify([bare, query.filter((parameter) => !isSecret(parameter))]);
  return {
    ...transport,
    key: createHash("sha256").update(identity).digest("hex").slice(0, 16),
    url: bare,
    complete: !url.username && !url.password && !url.search,
    secrets: [
      decode(url.password || url.username),
      ...query.filter(isSecret).map(([, value]) => value),
      ...(transport.secrets ?? []),
    ],
  };
}

function parseUrl(text: string): URL | undefined {
  // `file:PATH` is a path as the shell gave it, so `#`, `?` and `%` mean themselves.
  const path = /^file:(?!\/\/)(.*)/is.exec(text)?.[1];
  if (path !== undefined) return path ? fileUrl(path) : undefined;
  return /^\w+:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

function fileUrl(path: string): URL {
  const absolute = absolutePath(path);
  if (absolute) return pathToFileURL(absolute);
  const base = path.startsWith("~/") ? "home" : "working";
  throw invalidDestination(`cannot find "file:${path}" without a ${base} folder`, "give an absolute path");
}
