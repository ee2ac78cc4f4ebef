import { unescape as decode } from "node:querystring";

const HIDDEN = "/***";
// The ends of paths that a protocol fixes. Whatever else a path holds may be a webhook's secret.
const FIXED_END = /\/(?:v1\/(?:reports|logs)\/?)?$/;
const SENTRY_PROJECT = /\/\d+\/?$/;
// Long, and with letters against digits or capitals inside a word, as generated tokens have.
const GENERATED = /^(?=.{16}).*(?:[a-zA-Z]\d|\d[a-zA-Z]|[a-z][A-Z])/;

/** A destination's URL as it may be shown and stored: without credentials, query or a path of its own. */
export function publicUrl(url: URL): string {
  const own = ownPath(url);
  return `${url.protocol}//${url.host}${own && HIDDEN}${url.pathname.slice(own.length)}`;
}

/** What to mask of a path in reports. A plain word in it, such as `events`, has other uses there. */
export function pathSecrets(url: URL): string[] {
  const own = ownPath(url);
  return own ? [url.host + own, ...segmentsOf(own).filter((segment) => GENERATED.test(segment))] : [];
}

/** What to mask in a destination's answers, which may quote any part of the request's URL. */
export function privateParts(url: URL): string[] {
  const own = ownPath(url);
  return [own, decode(own), ...segmentsOf(own), url.search.slice(1), ...url.searchParams.values()];
}

function ownPath({ protocol, pathname }: URL): string {
  if (protocol === "file:") return "";
  return pathname.replace(protocol.startsWith("sentry+") ? SENTRY_PROJECT : FIXED_END, "");
}

function segmentsOf(path: string): string[] {
  return path.split("/").flatMap((segment) => [segment, decode(segment)]);
}
