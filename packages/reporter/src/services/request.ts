import type { IncomingMessage } from "node:http";
import { field } from "@failform/runtime/json";
import type { Reporter } from "../reporter.js";

/** The options of `fastifyReporter` and `expressErrorHandler`. */
export interface ServiceOptions {
  /** From `createReporter`. */
  reporter: Pick<Reporter, "report">;
  /**
   * Answer server errors as RFC 9457 problem details, in place of the service's own answer. `true`
   * gives only the status and the report's id. `"envelope"` adds the names, messages and hints of the
   * cause chain, for a service whose callers may know them.
   */
  problemDetails?: boolean | "envelope";
}

/** The route's pattern, or else its path. Never the query, which may hold a credential. */
export async function reportRequest(
  { reporter }: ServiceOptions,
  error: unknown,
  request: IncomingMessage,
  route: string | undefined,
): Promise<{ id: string; route: string }> {
  const { traceparent } = request.headers;
  const subject = `${request.method} ${(route ?? request.url ?? "").split("?")[0]}`;
  const { id } = await reporter.report(error, {
    subject,
    details: { route: subject },
    phase: "request",
    traceparent: typeof traceparent === "string" ? traceparent : undefined,
  });
  return { id, route: subject };
}

/** The status that Fastify and Express would both answer an error with. */
export function statusOf(error: unknown, alreadySet: number): number {
  const claims = [field(error, "statusCode"), field(error, "status"), alreadySet];
  return (
    claims.filter((claim) => typeof claim === "number").find((claim) => claim >= 400 && claim < 600) ?? 500
  );
}
