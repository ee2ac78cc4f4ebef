import type { IncomingMessage, ServerResponse } from "node:http";
import { field } from "@failform/runtime/json";
import { PROBLEM_TYPE, STALE_HEADERS, toProblem } from "./problem.js";
import { reportRequest, type ServiceOptions, statusOf } from "./request.js";

type Next = (error: unknown) => void;

/** Express middleware that reports server errors. Add it after the routes and before other error handlers. */
export function expressErrorHandler(
  options: ServiceOptions,
): (error: unknown, request: IncomingMessage, response: ServerResponse, next: Next) => void {
  // Express knows an error handler by its four parameters.
  return (error, request, response, next) => {
    const report = (): ReturnType<typeof reportRequest> => reportRequest(options, error, request, route);
    const route = routeOf(request);
    const status = statusOf(error, response.statusCode);
    if (response.headersSent) void report();
    else if (options.problemDetails && status >= 500) {
      void report().then((reported) => {
        if (response.headersSent) return;
        for (const stale of STALE_HEADERS) response.removeHeader(stale);
        response.writeHead(status, { "content-type": PROBLEM_TYPE }).end(toProblem(status, reported));
      });
      return;
    } else if (response.destroyed) {
      if (status >= 500) void report();
    } else {
      // A later handler may yet make it a 4xx.
      response.once("close", () => {
        if ((response.headersSent ? response.statusCode : status) >= 500) void report();
      });
    }
    next(error);
  };
}

/** The route's pattern. Express has forgotten a mounted router's prefix by now, so that comes from the path. */
function routeOf(request: IncomingMessage): string {
  const path = String(field(request, "originalUrl") ?? request.url).split("?")[0] ?? "";
  const pattern = field(field(request, "route"), "path");
  if (typeof pattern !== "string" || pattern === "/" || pattern.includes("*")) return path;
  const prefix = path
    .replace(/\/$/, "")
    .split("/")
    .slice(0, 1 - pattern.split("/").length);
  return prefix.join("/") + pattern;
}
