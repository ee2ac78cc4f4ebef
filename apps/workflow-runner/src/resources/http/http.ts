import { after } from "@failform/runtime/timers";
import { ignoringCase } from "../../data/caseless.js";
import { type Json, parseJson } from "../../data/json.js";
import { stoppable } from "../../engine/stoppable.js";
import type { Task } from "../../engine/task.js";
import { fromNoAnswer, fromStatus } from "../../failures/from-http.js";
import { StateError } from "../../failures/state-error.js";
import { readParameters } from "../parameters.js";
import { isJsonType, mediaTypeOf } from "./body.js";
import { type HttpRequest, readRequest } from "./request.js";
import { type HttpResponse, send } from "./send.js";

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 10;

/** `floe://http` */
export async function requestHttp(task: Task): Promise<Json> {
  const request = readParameters(task, readRequest);
  const { method, url } = request;
  // Without the query, which often holds a key.
  const details = { method, url: url.origin + url.pathname };
  const { status, reason, headers, body } = await stoppable(task.signal, (stop) =>
    exchange(request, stop),
  ).catch((thrown: unknown) => {
    if (task.signal.aborted) throw StateError.seenBeforeStop({ details });
    throw fromNoAnswer(thrown, details, task.secrets);
  });

  if (status < 200 || status > 299) throw fromStatus(status, reason, body, details);
  const isJson = request.json && isJsonType(mediaTypeOf(headers));
  const Body = !isJson ? body : body.trim() === "" ? null : parseJson(body);
  if (Body !== undefined) return { Status: status, Body, Headers: ignoringCase(headers) };
  const message = "the response says that it is JSON, but is not";
  throw StateError.of("States.TaskFailed", message, { details, excerpt: body });
}

async function exchange(first: HttpRequest, stop: AbortController): Promise<HttpResponse> {
  const { total } = first.timeouts;
  const cancel = after(total * 1000, () => stop.abort(new Error(`no whole response came within ${total} s`)));
  try {
    for (let request = first, count = 0; count <= MAX_REDIRECTS; count++) {
      const response = await send(request, stop);
      const { location } = response.headers;
      if (!request.followRedirects || !REDIRECTS.includes(response.status) || !location) return response;
      request = redirected(request, response.status, new URL(location, request.url));
    }
    throw new Error(`it was redirected more than ${MAX_REDIRECTS} times`);
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    cancel();
  }
}

function redirected(request: HttpRequest, status: number, url: URL): HttpRequest {
  const becomesGet = status < 307 && request.method !== "HEAD" && request.method !== "OPTIONS";
  // Any header may hold a credential, and those were meant for the first site only.
  const isKept = (name: string): boolean =>
    (url.origin === request.url.origin || /^(?:accept(?:-\w+)?|content-type|user-agent)$/.test(name)) &&
    !(becomesGet && name.startsWith("content-"));
  const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => isKept(name)));
  return { ...request, url, headers, ...(becomesGet && { method: "GET", body: undefined }) };
}
