import { Failure, toEnvelope } from "@failform/error-envelope";
import { expect, test } from "vitest";
import { requestFailure } from "../src/failures/from-request.js";
import { refusalOf } from "../src/failures/to-deis.js";

test.each([
  ["a bug", new TypeError("x is not a function"), 500, "The server hit a bug of its own. Its log says more."],
  ["a cluster's own InternalError", new Failure("InternalError", "etcd is full"), 503, "etcd is full"],
  ["an outage of the database", new Error("Connection terminated"), 503, "the database is unavailable"],
])("a stranger whose request meets %s is answered with no more than that", (_, thrown, status, detail) => {
  const refusal = refusalOf(toEnvelope(requestFailure("GET /v2/apps", thrown)), false);
  expect(refusal).toMatchObject({ status, body: { detail } });
});
