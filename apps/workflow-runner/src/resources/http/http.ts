import { explain } from "@failform/diagnose";
import { rootCause, toEnvelope } from "@failform/error-envelope";
import { ignoringCase } from "../../data/caseless.js";
import { type Json, parseJson } from "../../data/json.js";
import { StateError } from "../../engine/state-error.js";
import { stoppable } from "../../engine/time.js";
import { readParameters } from "../parameters.js";
import type { Task } from "../task.js";
import { isJsonType, mediaTypeOf } from "./body.js";
import { readRequest } from "./request.js";
import { exchange } from "./send.js";

/** `floe://http` */
export async function requestHttp(task: Task): Promise<Json> {
  const request = readParameters(task, readRequest);
  const { method, url } = request;
  // Without the query, which often holds a key.
  const details = { method, url: url.origin + url.pathname };
  const { status, reason, headers, body } = await stoppable(task.signal, (stop) =>
    exchange(request, stop),
  ).catch((thrown: unknown) => {
    if (task.signal.aborted) throw new StateError(null, null, { details });
    throw unanswered(thrown, task, details);
  });

  if (status < 200 || status > 299) {
    const retryable = status >= 500 || status === 408 || status === 429;
    throw new StateError(`States.Http.StatusCode.${status}`, reason, {
      details: { ...details, status },
      excerpt: body,
      retryable,
    });
  }
  const isJson = request.json && isJsonType(mediaTypeOf(headers));
  const Body = !isJson ? body : body.trim() === "" ? null : parseJson(body);
  if (Body !== undefined) return { Status: status, Body, Headers: ignoringCase(headers) };
  throw new StateError("States.TaskFailed", "the response says that it is JSON, but is not", {
    details,
    excerpt: body,
  });
}

function unanswered(thrown: unknown, task: Task, details: { method: string; url: string }): StateError {
  const error = toEnvelope(thrown, { stack: false, secrets: task.secrets.values });
  const { excerpt, ...known } = rootCause(explain(error.message));
  const cause = error.fault || known.code === undefined ? error : { ...known, details: undefined };
  return new StateError("States.TaskFailed", `${details.method} ${details.url} failed: ${error.message}`, {
    cause,
    details,
  });
}
