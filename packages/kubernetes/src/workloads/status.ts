import type { Problem } from "@failform/kube-rules/diagnosis/problem";
import { warnedOf } from "@failform/kube-rules/failures/from-words";
import { healthOf } from "@failform/kube-rules/health/health";
import { lastSeen, latest } from "@failform/kube-rules/objects";
import { reader } from "../failures/reader.js";
import { type Assessment, type Surroundings, UP } from "./assessment.js";
import type { Workload } from "./kinds.js";
import { specChangedAt } from "./refused.js";

// An autoscaler says this until new pods have been ready for a minute or two.
const NOT_SCRAPED = /no metrics returned from|did not receive metrics for/;

/** An object of any kind, by its own status and warnings. */
export function assessStatus(object: Workload, around: Surroundings): Assessment {
  const health = healthOf(object, reader, Date.now());
  const { state } = health;
  if (health.status === "ready") return { state, problems: [], pods: [], up: UP };
  const problem: Problem | undefined =
    health.status === "failed"
      ? {
          failure: health.failure,
          ends: health.isFinal ? "now" : NOT_SCRAPED.test(health.failure.message) ? "deadline" : "grace",
        }
      : warningAbout(object, around);
  const { uid, namespace } = object.metadata ?? {};
  return { state, problems: problem ? [{ ...problem, subject: { uid, namespace } }] : [], pods: [] };
}

/** A load balancer's controller tells of trouble only in events, and writes none when it has passed. */
function warningAbout(object: Workload, around: Surroundings): Problem | undefined {
  const since = specChangedAt(object);
  const event = latest(around.eventsOf(object), (each) => each.type === "Warning" && lastSeen(each) >= since);
  if (!event?.message) return undefined;
  return { failure: warnedOf(event, reader), ends: "deadline" };
}
