import type { IncomingMessage } from "node:http";
import { PROBLEM_TYPE, STALE_HEADERS, toProblem } from "./problem.js";
import { reportRequest, type ServiceOptions } from "./request.js";

// The parts of Fastify that are used, so that it need not be installed.
interface Request {
  raw: IncomingMessage;
  routeOptions: { url?: string };
}
interface Reply {
  statusCode: number;
  header(name: string, value: string): unknown;
  removeHeader(name: string): unknown;
}
interface App {
  addHook(name: string, hook: (request: Request, reply: Reply, value: unknown) => Promise<unknown>): unknown;
}

/** `app.register(fastifyReporter, { reporter })` reports each error that ends in a 5xx answer. */
export async function fastifyReporter(app: object, options: ServiceOptions): Promise<void> {
  if (!isApp(app)) throw new TypeError("fastifyReporter is a plugin: pass it to app.register()");
  const errors = new WeakMap<Request, unknown>();

  app.addHook("onError", async (request, _reply, error) => {
    if (!errors.has(request)) errors.set(request, error);
  });
  // Only now is the status known: the service's own error handler may have made it a 4xx.
  app.addHook("onSend", async (request, reply, payload) => {
    if (!errors.has(request) || reply.statusCode < 500) return payload;
    const error = errors.get(request);
    errors.delete(request);
    const reported = reportRequest(options, error, request.raw, request.routeOptions.url);
    if (!options.problemDetails) return payload;
    reply.header("content-type", PROBLEM_TYPE);
    for (const stale of STALE_HEADERS) reply.removeHeader(stale);
    return toProblem(reply.statusCode, await reported);
  });
}

// What fastify-plugin sets, so that the hooks reach the routes outside this plugin.
Reflect.set(fastifyReporter, Symbol.for("skip-override"), true);

function isApp(app: object): app is App {
  return "addHook" in app;
}
