import type { ClientRequest } from "node:http";
import { failures } from "./table.js";

const BYPASS = "if this server is to be reached directly, add it to NO_PROXY";
const LOG_IN = "put its user and password in its URL";
// The SOCKS library tells of a refusal only in words.
const SOCKS_REFUSAL = /rejected connection - \(?(\w+)/;
const SOCKS_LOGIN = /Authentication failed|no accepted authentication/;

/** Calls `fail` with what the proxy did or said, which would otherwise read as the server's doing. */
export function watchProxy(
  request: ClientRequest,
  proxy: URL,
  server: URL,
  fail: (error: Error) => void,
): void {
  const where = `the proxy at ${proxy.host}`;
  function refuse(answer: string, retryable: boolean, hint: string, status?: number, culprit = where): void {
    const facts = { code: "PROXY_REFUSED", retryable, hint, culprit, details: { status } };
    fail(failures.error("ProxyRefused", `${where} answered ${answer}`, facts));
  }
  // With the server's name, or all servers that are down behind one proxy would be one cause.
  function refuseServer(answer: string, mayBeDown: boolean, status?: number): void {
    const hint = mayBeDown ? `check that ${server.host} is up; ${BYPASS}` : BYPASS;
    refuse(`${answer} for ${server.host}`, mayBeDown, hint, status, `${server.host} through ${where}`);
  }

  let isThrough = false;
  request.on("proxyConnect", ({ statusCode: status }: { statusCode: number }) => {
    if (status === 200) isThrough = true;
    else if (status === 407) refuse("407", false, LOG_IN, status);
    else if (status === 429) refuse("429", true, BYPASS, status);
    else refuseServer(String(status), status >= 500, status);
  });
  // Without a tunnel, this is the one status that shows a refusal to be the proxy's.
  request.on("response", ({ statusCode }) => statusCode === 407 && refuse("407", false, LOG_IN, statusCode));
  request.on("socket", (socket) => {
    const connected = proxy.protocol === "https:" ? "secureConnect" : "connect";
    if (socket.connecting) socket.once(connected, () => (isThrough = true));
    else isThrough = true;
  });
  request.on("error", ({ code, message }: NodeJS.ErrnoException) => {
    if (isThrough) return;
    const reply = SOCKS_REFUSAL.exec(message)?.[1];
    if (reply) return refuseServer(reply, reply !== "NotAllowed");
    if (SOCKS_LOGIN.test(message)) return refuse("that it needs another login", false, LOG_IN);
    const facts = { retryable: true, hint: BYPASS, details: { reason: code } };
    fail(failures.error("ProxyUnreachable", `${where} failed: ${message || code}`, facts));
  });
}
