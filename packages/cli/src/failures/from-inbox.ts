import { STATUS_CODES } from "node:http";
import { InputError } from "@failform/cli-kit";
import { type Failure, toEnvelope } from "@failform/error-envelope";
import { sanitize, shorten } from "@failform/error-envelope/text";
import { field } from "@failform/runtime/json";
import { failures } from "./table.js";

/** One request to an inbox. */
export interface Exchange {
  /** Its address. */
  inbox: string;
  method: "GET" | "POST";
  timeoutMs: number;
  /** The read tokens that were given. */
  secrets: string[];
}

const WHERE = "check the address in --inbox or FAILFORM_INBOX_URL";
const UNSURE = "it may have been done all the same: look with `failform causes show`";

export function unreachable({ inbox, method, timeoutMs, secrets }: Exchange, thrown: unknown): Failure {
  const cause = toEnvelope(thrown, { secrets, stack: false });
  const isLate = cause.code === "ETIMEDOUT";
  const message = isLate
    ? `the inbox at ${inbox} did not answer within ${timeoutMs / 1000} s`
    : `cannot reach the inbox at ${inbox}`;
  const advice = isLate ? `give it longer with --timeout, or ${WHERE}` : `start it, or ${WHERE}`;
  return failures.error("InboxUnreachable", message, {
    cause: isLate ? undefined : cause,
    hint: method === "POST" ? UNSURE : advice,
  });
}

/** Why an answer is not the one that was asked for. Of its body, only an inbox's own words are quoted. */
export function refusalOf(exchange: Exchange, status: number, body: unknown, isOfCause: boolean): Failure {
  const { inbox, method, secrets } = exchange;
  const said = field(body, "status") === status ? field(body, "detail") : undefined;
  const detail = typeof said === "string" ? shorten(sanitize(said, secrets), 500) : undefined;
  const answer = `${status} ${STATUS_CODES[status] ?? ""}`.trim();
  const code = String(status);

  if (status === 401 || status === 403) {
    const hasToken = secrets.length > 0;
    const message = `the inbox at ${inbox} refused ${hasToken ? "the token" : "a request with no token"}`;
    const hint = "set FAILFORM_INBOX_READ_TOKEN to one of the inbox's read tokens";
    return failures.error("InboxAccessDenied", `${message}: ${detail ?? answer}`, { code, hint });
  }
  if (status >= 500 || status === 429) {
    const hint = method === "POST" ? UNSURE : "try again, and look at the inbox's log if it goes on";
    return failures.error(
      "InboxFailed",
      `the inbox at ${inbox} answered ${detail ? `${answer}: ${detail}` : answer}`,
      { code, hint },
    );
  }
  if (detail && [400, 409, 413, 422].includes(status))
    return InputError.usage(`the inbox objects: ${detail}`, { code });
  // An inbox says this too, of a path under which it serves nothing.
  if (detail && status === 404 && isOfCause && !detail.includes("no such route")) return noSuchCause(detail);
  const how = status === 200 ? "its answer is not that of an inbox of this release" : `it answered ${answer}`;
  const isRedirect = status >= 300 && status < 400;
  return failures.error("NotAnInbox", `cannot use ${inbox} as an inbox: ${how}`, {
    code,
    hint: isRedirect
      ? "no redirect is followed: give --inbox the address that it leads to"
      : `${WHERE}, and upgrade an inbox that is older than this command`,
  });
}

export function noSuchCause(
  message: string,
  hint = "`failform causes --status all` lists the causes and their environments",
): Failure {
  return failures.error("NoSuchCause", message, { hint });
}
