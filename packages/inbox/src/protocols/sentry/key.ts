// The DSN's key, in each of the places where an SDK may put it.
import { unescape as decode } from "node:querystring";
import { textOf } from "../../ingest/json.js";
import type { Sent } from "../protocol.js";
import { headerOf } from "./envelope.js";

const IN_HEADER = /\bsentry_key=([^\s,]+)/;

export function keyInRequest({ headers, query }: Sent): string | undefined {
  return (
    IN_HEADER.exec(`${headers["x-sentry-auth"]} ${headers.authorization}`)?.[1] ?? textOf(query.sentry_key)
  );
}

export function keyInEnvelope(body: Buffer): string | undefined {
  const dsn = textOf(headerOf(body)?.dsn);
  return dsn && URL.canParse(dsn) ? decode(new URL(dsn).username) : undefined;
}
