import { databaseFailure } from "@failform/database";
import { Failure } from "@failform/error-envelope";
import { failures } from "./table.js";

/** What a route threw. If it has no name yet, and is no outage of the database, it is a bug. */
export function requestFailure(route: string, error: unknown): Failure {
  if (error instanceof Failure) return error;
  return databaseFailure(error) ?? failures.error("InternalError", `${route} hit a bug`, { cause: error });
}
