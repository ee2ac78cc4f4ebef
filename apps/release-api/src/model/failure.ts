// The edge: a scheduler's failure becomes a release's envelope here, and goes back into Deis's words.
import { type Envelope, Failure, rootCause, summarize, toEnvelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { Release } from "./records.js";

type Subject = Pick<Release, "app" | "version" | "kind" | "owner" | "build" | "summary">;

/** The fields that make a release a failed one. */
export function failedWith(
  release: Subject,
  cause: unknown,
  secrets: string[],
): { status: "failed"; summary: string; error: Envelope } {
  const { app, version, kind } = release;
  const options = { cause, details: { app, release: version } };
  const failure =
    kind === "scale"
      ? new Failure("ScaleFailed", `${app} could not be scaled`, { ...options, phase: "scale" })
      : new Failure("ReleaseFailed", `${app} v${version} could not be deployed`, {
          ...options,
          phase: "deploy",
        });
  const error = toEnvelope(failure, { secrets, stack: false });
  // The Deis CLI shows nothing of a release but its summary.
  return { status: "failed", summary: `${wording(release)}: ${summarize(rootCause(error), 200)}`, error };
}

/** One line for a client that knows no envelopes. Unlike `summarize`, it keeps the scheduler's level. */
export function describe(error: Envelope): string {
  return partsOf(error).join(" ");
}

/** The same with its hint, a line for each part. The Deis CLI shows a `detail` with its line breaks. */
export function detailOf(error: Envelope): string {
  const hint = hintOf(error);
  return [...partsOf(error), ...(hint ? [`hint: ${hint}`] : [])].join("\n");
}

export function hintOf(error: Envelope): string | undefined {
  const hint = rootCause(error).hint ?? error.cause?.hint;
  return hint && shorten(hint, 200);
}

export function exceptionOf(error: Envelope | null): string | null {
  return error && `error: ${describe(error)}`;
}

function partsOf({ message, cause, suppressed: [other] = [] }: Envelope): string[] {
  const end = other ? ";" : "";
  const parts = cause ? [`${message}:`, summarize(cause, 500) + end] : [message + end];
  return other ? [...parts, `also ${summarize(other, 250)}`] : parts;
}

function wording({ kind, owner, build, summary }: Subject): string {
  if (kind === "build") return `${owner} deployed ${build?.slice(0, 7)} which failed`;
  if (kind === "config") return `${owner} deployed a config that failed`;
  if (kind === "rollback") return `${owner} performed roll back to a release that failed`;
  return `${summary} which failed`;
}
