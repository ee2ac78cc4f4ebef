import type { IncomingMessage } from "node:http";
import { toEnvelope, toError } from "@failform/error-envelope";
import { failures as proxyFailures } from "@failform/runtime/failures/table";
import { type HttpRequest, send } from "@failform/runtime/http/send";

/** Gets a URL that a job names, wherever it redirects to. A user and password in it go to its own site alone. */
export function get(
  address: string,
  limits: Pick<HttpRequest, "signal" | "idleMs">,
): Promise<IncomingMessage> {
  const url = new URL(address);
  const { origin, username, password } = url;
  const redirect = (to: URL): Partial<HttpRequest> =>
    to.origin === origin ? { url: Object.assign(to, { username, password }) } : {};
  return send({ url, redirect, ...limits }).catch((error: unknown) => {
    // Whoever set the variable is the lab, and not the job's owner.
    if (!proxyFailures.is(error, "InvalidProxy")) throw error;
    throw toError({ ...toEnvelope(error), fault: "infrastructure" });
  });
}
