import { once } from "node:events";
import type { Server } from "node:http";
import { toEnvelope } from "@failform/error-envelope";
import { isLoopback } from "@failform/runtime/loopback";
import type { Session } from "../command/session.js";
import { failures } from "../failures/table.js";
import { refuseForeignRequests } from "./foreign-requests.js";

export interface Address {
  host: string;
  port: number;
  /** The app itself decides which other sites may use it, so on loopback their requests are let through. */
  guardsItself?: boolean;
}

/** The part of a Fastify instance that serving needs. */
interface App {
  server: Server;
  listen(address: Address): Promise<unknown>;
  close(): PromiseLike<unknown>;
}

// Under the 30 seconds that Kubernetes allows between SIGTERM and SIGKILL.
const DRAIN_MS = 20_000;

/**
 * Serves a Fastify app until the process is told to stop, then lets requests finish and closes it. Its health routes
 * answer at once, but it is announced only when `ready`.
 */
export async function serveUntilStopped(
  app: App,
  address: Address,
  session: Session,
  ready = Promise.resolve(),
): Promise<void> {
  const { signal } = session;
  try {
    const url = await start(app.server, address, (resolved) => app.listen(resolved));
    void ready.then(() => announce(url, session));
    if (!signal.aborted) await once(signal, "abort");
  } finally {
    // A connection that falls idle only after the close began would otherwise be waited for.
    const sweep = setInterval(() => app.server.closeIdleConnections(), 100);
    const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_MS);
    await app.close();
    clearInterval(sweep);
    clearTimeout(deadline);
  }
}

/** Starts a plain HTTP server beside other work, and gives its URL. Its request handler must be set. */
export async function listen(server: Server, address: Address, session: Session): Promise<string> {
  const url = await start(server, address, (resolved) => once(server.listen(resolved), "listening"));
  announce(url, session);
  return url;
}

async function start(
  server: Server,
  { host, port, guardsItself }: Address,
  bind: (address: Address) => Promise<unknown>,
): Promise<string> {
  if (isLoopback(host) && !guardsItself) refuseForeignRequests(server);
  try {
    // For this name Fastify would add a second server, without the guard.
    await bind({ host: host === "localhost" ? "127.0.0.1" : host, port });
  } catch (cause) {
    const { code, details } = toEnvelope(cause);
    if (details?.syscall !== "listen" && details?.syscall !== "getaddrinfo") throw cause;
    const hint = code === "EADDRINUSE" ? "stop what holds that port, or choose another" : undefined;
    throw failures.error("ListenFailed", `cannot listen on ${host} port ${port}`, { cause, hint });
  }
  const bound = server.address();
  return `http://${host.includes(":") ? `[${host}]` : host}:${typeof bound === "object" ? bound?.port : port}`;
}

function announce(url: string, session: Session): void {
  if (session.json) session.log(`listening on ${url}`);
  else session.print(`listening on ${url}`);
}
