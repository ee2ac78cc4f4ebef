import type { IncomingMessage } from "node:http";
import type { Envelope } from "@failform/error-envelope";
import { field } from "@failform/runtime/json";
import type { Reporter } from "../reporter.js";

/** The options of `fastifyReporter` and `expressErrorHandler`. */
export interface ServiceOptions {
  /** From `createReporter`. */
  reporter: Pick<Reporter, "report" | "envelopeOf">;
  /**
   * Answer server errors as RFC 9457 problem details, in place of the service's own answer. `true`
   * gives only the status and the report's id. `"envelope"` adds the names, messages and hints of the
   * cause chain, for a service whose callers may know them.
   */
  problemDetails?: boolean | "envelope";
}

export interface Reported {
  id: string;
  /** Only if the caller is to be told of it. */
  envelope?: Envelope;
}

/** The route's pattern, or else its path. Never the query, which may hold a credential. */
export async function reportRequest(
  { reporter, problemDetails }: ServiceOptions,
  error: unknown,
  request: IncomingMessage,
  route: string | undefined,
): Promise<Reported> {
  const { traceparent } = request.headers;
  const subject = `${request.method} ${(route ?? request.url ?? "").split("?")[0]}`;
  const options = {
    subject,
    details: { route: subject },
    phase: "request",
    traceparent: typeof traceparent === "string" ? traceparent : undefined,
  };
  const envelope = problemDetails === "envelope" && error ? reporter.envelopeOf(error, options) : undefined;
  return { id: (await reporter.report(error, options)).id, envelope };
}

/** The status that Fastify and Express would both answer an error with. */
export function statusOf(error: unknown, alreadySet: number): number {
  const claims = [field(error, "statusCode"), field(error, "status"), alreadySet];
  return (
    claims.filter((claim) => typeof claim === "number").find((claim) => claim >= 400 && claim < 600) ?? 500
  );
}
