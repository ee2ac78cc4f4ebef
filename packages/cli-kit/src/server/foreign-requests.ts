import type { IncomingHttpHeaders, Server } from "node:http";
import { isLoopback } from "@failform/runtime/loopback";

/** Keeps another site's page from using a loopback server, directly or by rebinding its own name. */
export function refuseForeignRequests(server: Server): void {
  const handlers = server.listeners("request");
  server.removeAllListeners("request").on("request", (request, response) => {
    const detail = whyForeign(request.headers);
    if (detail)
      response.writeHead(403, { "content-type": "application/json" }).end(JSON.stringify({ detail }));
    else for (const handle of handlers) handle.call(server, request, response);
  });
}

function whyForeign({ host = "localhost", origin }: IncomingHttpHeaders): string | undefined {
  const own = URL.canParse(`http://${host}`) ? new URL(`http://${host}`) : undefined;
  if (!own || !isLoopback(own.hostname))
    return "this server listens on loopback, and refuses a foreign Host header";
  if (origin === undefined || (URL.canParse(origin) && new URL(origin).host === own.host)) return undefined;
  return "this server listens on loopback, and refuses a foreign Origin header";
}
