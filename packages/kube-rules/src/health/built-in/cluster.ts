import { failures } from "../../failures/table.js";
import type { Reader } from "../../reader.js";
import { conditionAt, conditionsOf, isUnobserved, textAt } from "../fields.js";
import { failed, type Health, pending, progressIn, ready, reported, UNOBSERVED } from "../verdict.js";

// The server's pods are not up yet.
const NO_ENDPOINTS = ["MissingEndpoints", "EndpointsNotFound"];

export function namespace(object: object): Health {
  return textAt(object, "status", "phase") === "Terminating" ? pending("is terminating") : ready("is active");
}

export function node(object: object): Health {
  const condition = conditionsOf(object).find(({ type }) => type === "Ready");
  if (!condition) return pending("has not reported yet");
  const { holds, reason, message, since } = condition;
  if (holds) return ready();
  const failure = failures.envelope("NodeNotReady", message || "the node is not ready", {
    code: reason || undefined,
    details: { node: textAt(object, "metadata", "name") || undefined },
  });
  return failed(failure, { since });
}

/** A budget that allows no disruption is doing its job. */
export function disruptionBudget(object: object): Health {
  if (isUnobserved(object)) return UNOBSERVED;
  const blocked = conditionAt(object, "DisruptionAllowed", false);
  return blocked?.reason === "SyncFailed" ? pending(progressIn(blocked, "")) : ready();
}

export function definition(object: object, reader: Reader): Health {
  const conflict = conditionAt(object, "NamesAccepted", false);
  if (conflict) return reported(reader, conflict, "its names were not accepted", true);
  return conditionAt(object, "Established") ? ready("is established") : pending("is not established yet");
}

export function apiService(object: object, reader: Reader): Health {
  if (conditionAt(object, "Available")) return ready("is available");
  const down = conditionAt(object, "Available", false);
  if (!down) return pending("is not available yet");
  return NO_ENDPOINTS.includes(down.reason)
    ? pending(progressIn(down, ""))
    : reported(reader, down, "the API is not available");
}

export function signingRequest(object: object, reader: Reader): Health {
  const refused = conditionAt(object, "Denied") ?? conditionAt(object, "Failed");
  if (refused) return reported(reader, refused, "no certificate was issued", true);
  if (textAt(object, "status", "certificate")) return ready("is issued");
  return pending(conditionAt(object, "Approved") ? "is approved, but not signed yet" : "is not approved yet");
}
