import type { IncomingMessage } from "node:http";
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
  return send({ url, redirect, ...limits });
}
